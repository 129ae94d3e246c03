from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access
from gallery.api import common
from gallery.api.album_shapes import AlbumOut
from gallery.api.common import After, Ids, In, binary, page_of, paged
from gallery.api.photos import PhotoOut
from gallery.batches import among
from gallery.media import files
from gallery.organising import erasing, trash


class RestoreIn(In):
    photos = Ids(default=list)
    albums = Ids(default=list)


class TrashViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=page_of(PhotoOut))
    def list(self, request: Request) -> Response:
        """Your deleted photos."""
        return paged(
            request, trash.trashed_photos(access.signed_in(request)), PhotoOut, newest_first=True
        )

    @extend_schema(parameters=[After], responses=page_of(AlbumOut))
    @action(detail=False)
    def albums(self, request: Request) -> Response:
        """Your deleted albums."""
        return paged(
            request,
            trash.trashed_albums(access.signed_in(request)).select_related("owner"),
            AlbumOut,
        )

    @extend_schema(responses=binary(common.JPEG))
    @action(detail=True)
    def thumbnail(self, request: Request, pk: int) -> HttpResponse:
        photo = get_object_or_404(trash.trashed_photos(access.signed_in(request)), pk=pk)
        return common.picture(files.rendition(photo, "thumbnails"))

    @extend_schema(request=RestoreIn, responses={204: None})
    @action(detail=False, methods=["post"])
    def restore(self, request: Request) -> Response:
        """An album comes back with the photos that were deleted with it."""
        user, body = access.signed_in(request), RestoreIn.read(request.data)
        albums = among(trash.trashed_albums(user), body["albums"])
        photos = among(trash.trashed_photos(user).values_list("pk", flat=True), body["photos"])
        if len(albums) < len(body["albums"]) or len(photos) < len(body["photos"]):
            raise Http404("That is not in your trash.")
        for album in albums:
            trash.restore_album(album)
        trash.restore_photos(user, photos)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(detail=False, methods=["post"])
    def empty(self, request: Request) -> Response:
        """Erase its photos with their files, vectors and labels. This cannot be undone."""
        erasing.empty_trash(access.signed_in(request))
        return Response(status=204)
