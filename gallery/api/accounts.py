from django.contrib.auth import authenticate, password_validation, update_session_auth_hash
from django.contrib.auth.models import User
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access, accounts, limits
from gallery.api import common
from gallery.api.common import After, In, Out, page_of, paged


class TokenOut(Out):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()


class NewTokenOut(TokenOut):
    token = serializers.CharField(help_text="Shown only this once.")


class TokenIn(In):
    name = serializers.CharField(max_length=limits.NAME_LENGTH)


class UserOut(Out):
    id = serializers.IntegerField()
    username = serializers.CharField()
    admin = serializers.BooleanField(source="is_superuser")
    curator = serializers.SerializerMethodField()

    def get_curator(self, user: User) -> bool:
        return access.is_curator(user)


class Username(serializers.CharField):
    def to_internal_value(self, data: str) -> str:
        """As it would be stored, which is what must be checked."""
        return User.normalize_username(super().to_internal_value(data))


class InvitationIn(In):
    username = Username(max_length=150, validators=[UnicodeUsernameValidator()])
    curator = serializers.BooleanField(default=False)

    def validate_username(self, username: str) -> str:
        if accounts.called(username):
            raise serializers.ValidationError("This name is taken.")
        return username


class LinkOut(Out):
    username = serializers.CharField()
    link = serializers.URLField(
        help_text="Where the user sets a password: once, within three days, until a newer link."
    )


class PasswordIn(In):
    old_password = serializers.CharField(trim_whitespace=False, max_length=1000)
    new_password = serializers.CharField(trim_whitespace=False, max_length=1000)


class TokenViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=page_of(TokenOut))
    def list(self, request: Request) -> Response:
        return paged(request, access.signed_in(request).tokens.all(), TokenOut)

    @extend_schema(request=TokenIn, responses={201: NewTokenOut})
    def create(self, request: Request) -> Response:
        token, secret = accounts.create_token(
            access.signed_in(request), **TokenIn.read(request.data)
        )
        return Response({**TokenOut(token).data, "token": secret}, status=201)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """Revoke it."""
        get_object_or_404(access.signed_in(request).tokens.all(), pk=pk).delete()
        return Response(status=204)


class UserViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=page_of(UserOut))
    def list(self, request: Request) -> Response:
        """For admins."""
        access.admin(request)
        return paged(request, User.objects.all(), UserOut)

    @extend_schema(request=InvitationIn, responses={201: LinkOut})
    def create(self, request: Request) -> Response:
        """Invite someone. For admins."""
        access.admin(request)
        user = accounts.invite(**InvitationIn.read(request.data))
        return Response(_link(request, user), status=201)

    @extend_schema(request=None, responses=LinkOut)
    @action(detail=True, methods=["post"])
    def reset(self, request: Request, pk: int) -> Response:
        """A link for a user who has lost the password. For admins."""
        access.admin(request)
        return Response(_link(request, get_object_or_404(User, pk=pk)))

    @extend_schema(responses=UserOut)
    @action(detail=False)
    def me(self, request: Request) -> Response:
        return Response(UserOut(request.user).data)

    @extend_schema(request=PasswordIn, responses={204: None})
    @action(detail=False, methods=["post"])
    def password(self, request: Request) -> Response:
        """Change your own. Your other browsers are signed out, and all your tokens end."""
        user, body = access.signed_in(request), PasswordIn.read(request.data)
        # Through the backends, so that guesses here are throttled as they are at sign-in.
        if not authenticate(
            request._request, username=user.username, password=body["old_password"]
        ):
            raise ValidationError({"old_password": "This is not your current password."})
        password_validation.validate_password(body["new_password"], user)
        user.set_password(body["new_password"])
        user.save(update_fields=["password"])
        if request.session.session_key:
            update_session_auth_hash(request._request, user)
        return Response(status=204)


def _link(request: Request, user: User) -> dict[str, str]:
    link = request.build_absolute_uri(accounts.password_path(user))
    return {"username": user.username, "link": link}
