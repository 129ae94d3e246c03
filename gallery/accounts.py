"""API tokens, the first account, and invitations."""

import hashlib
import secrets

from django.contrib.auth.models import Group, User
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode

from gallery.access import CURATORS
from gallery.models import ApiToken, PasswordLink
from gallery.text import fold

SETUP_PATH = "setup/"


class LatestLinkOnly(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: User, timestamp: int) -> str:
        nonce = PasswordLink.objects.filter(user=user).values_list("nonce", flat=True).first()
        return f"{super()._make_hash_value(user, timestamp)}{nonce or ''}"


def create_token(user: User, name: str) -> tuple[ApiToken, str]:
    """The row, and the secret, which cannot be shown again."""
    secret = secrets.token_hex(24)
    return ApiToken.objects.create(user=user, name=name, digest=_digest(secret)), secret


def user_of_token(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()


def unchanged(user: User) -> QuerySet[User]:
    """The user, for as long as the credentials that they came in with still hold."""
    return User.objects.filter(pk=user.pk, password=user.password, is_active=True)


def called(username: str) -> User | None:
    """Letter case and Unicode form only matter where two names differ in nothing else."""
    alike = (user for user in User.objects.order_by("pk") if fold(user.username) == fold(username))
    return User.objects.filter(username=username).first() or next(alike, None)


def is_unclaimed() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_key() -> str:
    """Only someone who can read the server's output or its secret key knows this."""
    return salted_hmac("first-account", "", algorithm="sha256").hexdigest()[:24]


def invite(username: str, curator: bool) -> User:
    user = User.objects.create_user(username)
    if curator:
        user.groups.add(Group.objects.get_or_create(name=CURATORS)[0])
    return user


def password_path(user: User) -> str:
    """Where the user can set a password: once, within three days, and until a newer link."""
    PasswordLink.objects.update_or_create(user=user, defaults={"nonce": secrets.token_hex(16)})
    user_code = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("password_reset_confirm", args=[user_code, LatestLinkOnly().make_token(user)])


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
