from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access
from gallery.api import common
from gallery.api.album_shapes import AlbumOut
from gallery.api.albums import collected
from gallery.api.common import binary, page_of, paged
from gallery.api.labels import CategoryIn, CategoryOut
from gallery.organising import downloads
from retrieval.api.query import QueryIn, language_of, read_query
from retrieval.api.search_shapes import (
    ChangeIn,
    CollectIn,
    DownloadIn,
    FeedbackIn,
    HistoryIn,
    PageIn,
    SearchOut,
    SearchSummaryOut,
    SpreadOut,
)
from retrieval.browsing import groups
from retrieval.engine.ranking.ranker import Hit
from retrieval.models import Search
from retrieval.search import exports, history, query_images
from retrieval.search.clause import Clause
from retrieval.search.draft import Mark
from retrieval.search.results import Results

NONE = {
    "good": "There are no good matches.",
    "relevant": "No photo has a thumb up.",
    "selected": "No photo is selected.",
}


def reply(
    search: Search,
    found: Results,
    hits: list[Hit],
    following: str | None = None,
    obstacles: Sequence[Clause] = (),
) -> dict[str, Any]:
    """Shaped as `SearchOut`, without the cost of a serializer for each score."""
    marks = found.marks(hits)
    return {
        "id": search.pk,
        "name": search.name,
        "query": found.visible_query().as_api(),
        "understood": found.query.understood(found.draft.user),
        "weights": found.weights,
        "lesson": found.lesson,
        "results": [vars(hit) | _shown(marks[hit.photo]) for hit in hits],
        "relevant": [photo for photo, up in found.thumbs.items() if up],
        "irrelevant": [photo for photo, up in found.thumbs.items() if not up],
        "boxes": [{"photo": photo, **vars(box)} for photo, box in found.boxes.items()],
        "notices": found.notices,
        "emptied_by": [
            {"label": ", ".join(clause.summary()), "without": list(clause.as_api())}
            for clause in obstacles
        ],
        "next": following,
    }


def _shown(mark: Mark) -> dict[str, Any]:
    given = {name: value for name, value in vars(mark).items() if value}
    reasons = {"reasons": list(map(vars, mark.reasons))} if mark.reasons else {}
    return given | reasons | {"where": mark.where and vars(mark.where)}


def answer(
    request: Request, search: Search, offset: int = 0, limit: int = 0, status: int = 200
) -> Response:
    user = access.signed_in(request)
    found = history.results(user, search)
    limit = limit or found.query.ranking.limit
    page = found.page(offset, limit)
    following = (
        f"{reverse('api:search-detail', args=[search.pk])}?offset={offset + limit}&limit={limit}"
    )
    following = request.build_absolute_uri(following) if page.more else ""
    obstacles = [] if offset else found.obstacles(page)
    return Response(reply(search, found, page.hits, following or None, obstacles), status)


class SearchViewSet(common.ViewSet):
    @extend_schema(parameters=[HistoryIn], responses=page_of(SearchSummaryOut))
    def list(self, request: Request) -> Response:
        """Your history, latest first."""
        rows = history.owned(access.signed_in(request))
        saved = HistoryIn.read(request.query_params)["saved"]
        return paged(
            request, rows.exclude(name="") if saved else rows, SearchSummaryOut, newest_first=True
        )

    @extend_schema(request=QueryIn, responses={201: SearchOut})
    def create(self, request: Request) -> Response:
        """Search by any mix of the fields. The examples are left out of the results."""
        user = access.signed_in(request)
        query = read_query(user, request.data, language_of(request))
        return answer(request, history.create(user, query), status=201)

    @extend_schema(parameters=[PageIn], responses=SearchOut)
    def retrieve(self, request: Request, pk: int) -> Response:
        """Run it again, on the library as it is now."""
        return answer(
            request,
            history.get(access.signed_in(request), pk),
            **PageIn.read(request.query_params),
        )

    @extend_schema(request=ChangeIn, responses=SearchOut)
    def partial_update(self, request: Request, pk: int) -> Response:
        """Save it under a name, or change how it ranks."""
        search = history.get(access.signed_in(request), pk)
        history.change(search, **ChangeIn.read(request.data))
        return answer(request, search)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        history.get(access.signed_in(request), pk).delete()
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=False, methods=["post"])
    def clear(self, request: Request) -> Response:
        """Forget your history. Saved searches stay."""
        history.clear(access.signed_in(request))
        return Response(status=204)

    @extend_schema(request=FeedbackIn, responses=SearchOut)
    @action(detail=True, methods=["post"])
    def feedback(self, request: Request, pk: int) -> Response:
        """Add thumbs to the earlier ones."""
        user = access.signed_in(request)
        history.give_thumbs(user, search := history.get(user, pk), **FeedbackIn.read(request.data))
        return answer(request, search)

    @extend_schema(responses=SearchOut)
    @action(detail=True, url_path="worth-judging", url_name="worth-judging")
    def worth_judging(self, request: Request, pk: int) -> Response:
        """The photos whose thumbs would teach the search the most."""
        user = access.signed_in(request)
        found = history.results(user, search := history.get(user, pk))
        return Response(reply(search, found, found.ranker.worth_judging(found.query.ranking.limit)))

    @extend_schema(responses=SpreadOut)
    @action(detail=True)
    def spread(self, request: Request, pk: int) -> Response:
        """How its good matches spread over years, places, people and albums."""
        user = access.signed_in(request)
        return Response(SpreadOut(groups.spread(history.results(user, history.get(user, pk)))).data)

    @extend_schema(request=CollectIn, responses=AlbumOut)
    @action(detail=True, methods=["post"])
    def collect(self, request: Request, pk: int) -> Response:
        """Add matches to an album."""
        user = access.signed_in(request)
        search, body = history.get(user, pk), CollectIn.read(request.data)
        photos = exports.chosen(user, search, body["which"], body["photos"])
        if not photos and (body["which"] != "good" or "album" not in body):
            raise serializers.ValidationError({"which": NONE[body["which"]]})
        return collected(user, body, photos)

    @extend_schema(
        methods=["GET"], parameters=[DownloadIn], responses=binary(common.ZIP, common.CSV)
    )
    @extend_schema(methods=["POST"], request=DownloadIn, responses=binary(common.ZIP, common.CSV))
    @action(detail=True, methods=["get", "post"])
    def download(self, request: Request, pk: int) -> StreamingHttpResponse:
        """Matches as a zip of originals, or as a list. POST takes a longer selection."""
        user = access.signed_in(request)
        search = history.get(user, pk)
        body = DownloadIn.read(request.data if request.method == "POST" else request.query_params)
        photos = exports.chosen(user, search, body["which"], body["photos"])
        # An empty list is a true answer to "what matches?".
        if not photos and (body["which"], body["type"]) != ("good", "csv"):
            raise serializers.ValidationError({"which": NONE[body["which"]]})
        if body["type"] == "csv":
            return common.attachment(exports.as_csv(user, photos), "matches.csv", common.CSV)
        return common.attachment(
            downloads.zipped(user, photos, body["sidecars"]), "matches.zip", common.ZIP
        )

    @extend_schema(request=CategoryIn, responses=CategoryOut)
    @action(detail=True, methods=["post"])
    def propose(self, request: Request, pk: int) -> Response:
        """Its thumbs become proposed labels of a category, for a curator to confirm. For
        curators.
        """
        user = access.curator(request)
        category = exports.propose(user, history.get(user, pk), **CategoryIn.read(request.data))
        return Response(CategoryOut(category).data)


class QueryImageViewSet(common.ViewSet):
    @extend_schema(responses=binary(common.JPEG))
    def retrieve(self, request: Request, pk: int) -> HttpResponse:
        """A small copy of an uploaded example, or of a box."""
        return common.picture(
            bytes(get_object_or_404(query_images.visible(access.signed_in(request)), pk=pk).working)
        )
