"""Ways into a library that need no query."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access
from gallery.api import common
from gallery.api.common import After, In, Out, page_of
from gallery.api.photos import PhotoOut
from retrieval.analysis import duplicates
from retrieval.search import completions, fields, suggestions


class SeedIn(In):
    seed = serializers.IntegerField(min_value=0, max_value=2**31, default=0)


class GroupOut(Out):
    photos = PhotoOut(many=True, help_text="The one to keep first: the camera's, or the largest.")
    spare = serializers.ListField(
        child=serializers.IntegerField(), help_text="The ids of those with nothing that it lacks."
    )


class GroupsOut(Out):
    results = GroupOut(many=True)
    next = serializers.URLField(allow_null=True)
    waiting = serializers.IntegerField(help_text="Lookalikes that are still to be compared.")


class VocabularyOut(Out):
    categories = serializers.ListField(child=serializers.CharField())
    regions = serializers.ListField(child=serializers.CharField())
    people = serializers.ListField(child=serializers.CharField())
    tags = serializers.ListField(child=serializers.CharField())
    cameras = serializers.ListField(child=serializers.CharField())


class TypedIn(In):
    q = fields.text(help_text="What has been typed so far.")


class SuggestionOut(Out):
    kind = serializers.ChoiceField(list(completions.FIELDS))
    label = serializers.CharField()  # type: ignore[assignment]
    count = serializers.IntegerField(help_text="How many of your photos have it.")
    query = serializers.DictField(help_text="A search with it in place of the last words.")


class ExploreViewSet(common.ViewSet):
    @extend_schema(parameters=[SeedIn], responses=page_of(PhotoOut))
    def list(self, request: Request) -> Response:
        """A varied sample of what you can see. Another seed gives another."""
        photos = suggestions.variety(access.signed_in(request), **SeedIn.read(request.query_params))
        return Response({"results": PhotoOut(photos, many=True).data, "next": None})


class DuplicateViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=GroupsOut)
    def list(self, request: Request) -> Response:
        """Your photos that are resized or re-encoded copies of each other."""
        user, wanted = access.signed_in(request), After.read(request.query_params)
        waiting = duplicates.compare_for(user)
        groups = duplicates.groups(user, **wanted)
        following = (
            common.next_url(request, after=max(groups)) if len(groups) == duplicates.PAGE else None
        )
        return Response(
            GroupsOut({"results": groups.values(), "next": following, "waiting": waiting}).data
        )


class VocabularyViewSet(common.ViewSet):
    @extend_schema(responses=VocabularyOut)
    def list(self, request: Request) -> Response:
        """Values that a search's filters can take."""
        return Response(suggestions.vocabulary(access.signed_in(request)))


class SuggestionViewSet(common.ViewSet):
    @extend_schema(parameters=[TypedIn], responses=page_of(SuggestionOut))
    def list(self, request: Request) -> Response:
        """Your people, places, tags and albums that the last words of a sentence begin."""
        typed = TypedIn.read(request.query_params).get("q", "")
        found = completions.complete(access.signed_in(request), typed)
        return Response({"results": list(map(vars, found)), "next": None})
