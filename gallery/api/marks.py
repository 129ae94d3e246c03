"""Picks and favourites."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access, limits
from gallery.api import common, photos
from gallery.api.album_shapes import AlbumOut
from gallery.api.albums import album_reply
from gallery.api.common import ArrangeIn, Destination, Ids, Out, PhotoIds, binary, page_of
from gallery.models import Favourite, Pick
from gallery.organising import albums, downloads, marking
from gallery.organising.listing import Listing

SMALLEST_JPEG = 64


class PicksOut(Out):
    photos = Ids(help_text="In their order.")


class PicksDownloadIn(common.WithSidecars):
    size = serializers.IntegerField(
        min_value=SMALLEST_JPEG,
        max_value=limits.JPEG_SIDE,
        required=False,
        allow_null=True,
        help_text="For JPEGs without metadata, in place of originals: their longer side.",
    )


class PickViewSet(common.ViewSet):
    @extend_schema(responses=PicksOut)
    def list(self, request: Request) -> Response:
        """The one list that you gather photos in."""
        return Response({"photos": marking.picked_ids(access.signed_in(request))})

    @extend_schema(request=PhotoIds, responses=PicksOut)
    @action(detail=False, methods=["post"])
    def add(self, request: Request) -> Response:
        """To the end, unless they are there already."""
        user = access.signed_in(request)
        marking.pick(user, access.checked_ids(user, PhotoIds.read(request.data)["photos"]))
        return self.list(request)

    @extend_schema(request=PhotoIds, responses=PicksOut)
    @action(detail=False, methods=["post"])
    def remove(self, request: Request) -> Response:
        marking.unmark(Pick, access.signed_in(request), PhotoIds.read(request.data)["photos"])
        return self.list(request)

    @extend_schema(request=None, responses=PicksOut)
    @action(detail=False, methods=["post"])
    def clear(self, request: Request) -> Response:
        Pick.objects.filter(user=access.signed_in(request)).delete()
        return self.list(request)

    @extend_schema(request=ArrangeIn, responses=PicksOut)
    @action(detail=False, methods=["post"])
    def arrange(self, request: Request) -> Response:
        """Move some of them, in the order given."""
        body = ArrangeIn.read(request.data)
        marking.arrange(access.signed_in(request), body["photos"], body.get("before"))
        return self.list(request)

    @extend_schema(request=Destination, responses=AlbumOut)
    @action(detail=False, methods=["post"])
    def collect(self, request: Request) -> Response:
        """Add them to the end of an album, which is then in order by hand."""
        user, body = access.signed_in(request), Destination.read(request.data)
        with albums.destination(user, body.get("album"), body.get("name", "")) as album:
            albums.arrange(album, albums.add(user, album, _some_picks(request)))
        return album_reply(user, album.pk)

    @extend_schema(parameters=[PicksDownloadIn], responses=binary(common.ZIP))
    @action(detail=False)
    def download(self, request: Request) -> StreamingHttpResponse:
        """As a zip, with names that are numbered in their order."""
        options = PicksDownloadIn.read(request.query_params)
        zipped = downloads.zipped(
            access.signed_in(request), _some_picks(request), numbered=True, **options
        )
        return common.attachment(zipped, "picks.zip", common.ZIP)


class FavouriteViewSet(common.ViewSet):
    @extend_schema(parameters=[photos.PlaceIn], responses=page_of(photos.PhotoOut))
    def list(self, request: Request) -> Response:
        """Newest first. They are yours alone."""
        return photos.listed(request, Listing(access.signed_in(request), favourites=True))

    @extend_schema(request=PhotoIds, responses={204: None})
    @action(detail=False, methods=["post"])
    def add(self, request: Request) -> Response:
        user = access.signed_in(request)
        marking.favour(user, access.checked_ids(user, PhotoIds.read(request.data)["photos"]))
        return Response(status=204)

    @extend_schema(request=PhotoIds, responses={204: None})
    @action(detail=False, methods=["post"])
    def remove(self, request: Request) -> Response:
        marking.unmark(Favourite, access.signed_in(request), PhotoIds.read(request.data)["photos"])
        return Response(status=204)


def _some_picks(request: Request) -> list[int]:
    if not (ids := marking.picked_ids(access.signed_in(request))):
        raise serializers.ValidationError({"detail": "You have no picks."})
    return ids
