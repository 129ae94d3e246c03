from collections.abc import Collection
from itertools import chain, repeat
from typing import Any

from django.contrib.auth.models import User
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access
from gallery.api import common, photos
from gallery.api.album_shapes import (
    AlbumChangeIn,
    AlbumIn,
    AlbumOut,
    ArrivalOut,
    GatherIn,
    MoveIn,
    ShareIn,
    ShareOut,
    SubfolderIn,
    SubfolderOut,
    UploadIn,
)
from gallery.api.common import (
    After,
    Changed,
    PhotoIds,
    binary,
    page_of,
    paged,
)
from gallery.importing import intake, reports, sources
from gallery.importing.arrivals import Arrival
from gallery.labelling import labels
from gallery.models import Album, Import, ImportItem
from gallery.organising import albums, browsing, downloads, trash
from gallery.organising.listing import Listing

Outcome = ImportItem.Outcome


class AlbumViewSet(common.ViewSet):
    @extend_schema(parameters=[After], responses=page_of(AlbumOut))
    def list(self, request: Request) -> Response:
        """Your albums, and those shared with you."""
        return paged(
            request, albums.with_covers(access.albums(access.signed_in(request))), AlbumOut
        )

    @extend_schema(request=AlbumIn, responses={201: AlbumOut})
    def create(self, request: Request) -> Response:
        user = access.signed_in(request)
        album = Album.objects.create(owner=user, **AlbumIn.read(request.data))
        return album_reply(user, album.pk, status=201)

    @extend_schema(responses=AlbumOut)
    def retrieve(self, request: Request, pk: int) -> Response:
        return album_reply(access.signed_in(request), pk)

    @extend_schema(request=AlbumChangeIn, responses=AlbumOut)
    def partial_update(self, request: Request, pk: int) -> Response:
        album = access.album(access.signed_in(request), pk, "own")
        body = AlbumChangeIn.read(request.data)
        if "cover" in body:
            body["chosen_cover"] = cover = body.pop("cover")
            if cover and not album.memberships.filter(photo=cover, photo__trashed_at=None).exists():
                raise serializers.ValidationError({"cover": "That photo is not in the album."})
        if order := body.pop("order", None):
            albums.set_order(album, order)
        Album.objects.filter(pk=album.pk).update(**body)
        return self.retrieve(request, pk)

    @extend_schema(request=common.ArrangeIn, responses=AlbumOut)
    @action(detail=True, methods=["post"])
    def arrange(self, request: Request, pk: int) -> Response:
        """Move some of its photos, in the order given. It is then in order by hand."""
        album = access.album(access.signed_in(request), pk, "edit")
        body = common.ArrangeIn.read(request.data)
        albums.arrange(album, body["photos"], body.get("before"))
        return self.retrieve(request, pk)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """Move it to the trash, with the photos that are in no other album."""
        trash.discard_album(access.album(access.signed_in(request), pk, "own"))
        return Response(status=204)

    @extend_schema(parameters=[photos.PlaceIn, SubfolderIn], responses=page_of(photos.PhotoOut))
    @action(detail=True)
    def photos(self, request: Request, pk: int) -> Response:
        """In the album's `order`."""
        album = access.album(user := access.signed_in(request), pk)
        return photos.listed(
            request, Listing(user, album, **SubfolderIn.read(request.query_params))
        )

    @extend_schema(parameters=[SubfolderIn], responses=page_of(SubfolderOut))
    @action(detail=True)
    def subfolders(self, request: Request, pk: int) -> Response:
        """Of the album or of one of its folders, all on one page."""
        album = access.album(access.signed_in(request), pk)
        found = browsing.children(album, **SubfolderIn.read(request.query_params))
        return Response({"results": SubfolderOut(found, many=True).data, "next": None})

    @extend_schema(request=SubfolderIn, responses=AlbumOut)
    @action(detail=True, methods=["post"], url_path="copy-folder", url_name="copy-folder")
    def copy_folder(self, request: Request, pk: int) -> Response:
        """Put the photos that are now in one of its folders in a new album too."""
        album = access.album(user := access.signed_in(request), pk, "own")
        folder = SubfolderIn.read(request.data)["folder"]
        if not (ids := [*browsing.photos_in(album, folder).values_list("pk", flat=True)]):
            raise serializers.ValidationError({"folder": "The album has no photos there."})
        name = Album.name_for(folder.rpartition("/")[2] or album.name)
        return collected(user, {"name": name}, ids)

    @extend_schema(request={"multipart/form-data": UploadIn}, responses=ArrivalOut(many=True))
    @photos.mapping.post
    def upload(self, request: Request, pk: int) -> Response:
        """One entry per file, in the order sent. A zip gives one for each of its files but junk."""
        user = access.signed_in(request)
        album, body = access.album(user, pk, "edit"), UploadIn.read(request.data)
        report = (
            reports.get(user, body["report"], album)
            if "report" in body
            else Import.objects.create(album=album, user=user)
        )
        pairs = zip(body["files"], chain(body["modified"], repeat("")), strict=False)
        incoming = [sources.uploaded(upload.name, upload.file, time) for upload, time in pairs]
        arrivals = list(intake.receive(report, incoming))
        return Response(
            [
                _arrival(each)
                for each in arrivals
                if not (each.incoming.in_zip and each.item.outcome == Outcome.SKIPPED)
            ]
        )

    @extend_schema(request=PhotoIds, responses=AlbumOut)
    @action(detail=True, methods=["post"])
    def add(self, request: Request, pk: int) -> Response:
        """Add photos from the library. Another owner's are copied."""
        user = access.signed_in(request)
        album = access.album(user, pk, "edit")
        albums.add(user, album, access.checked_ids(user, PhotoIds.read(request.data)["photos"]))
        return self.retrieve(request, pk)

    @extend_schema(request=GatherIn, responses=AlbumOut)
    @action(detail=False, methods=["post"])
    def collect(self, request: Request) -> Response:
        """As `add`, to an album or to a new one."""
        user, body = access.signed_in(request), GatherIn.read(request.data)
        return collected(user, body, access.checked_ids(user, body["photos"]))

    @extend_schema(request=PhotoIds, responses=AlbumOut)
    @action(detail=True, methods=["post"])
    def remove(self, request: Request, pk: int) -> Response:
        """A photo that is in no other album goes to the trash."""
        user = access.signed_in(request)
        album = access.album(user, pk, "edit")
        albums.remove(album, access.checked_ids(user, PhotoIds.read(request.data)["photos"]))
        return self.retrieve(request, pk)

    @extend_schema(request=MoveIn, responses=AlbumOut)
    @action(detail=True, methods=["post"])
    def move(self, request: Request, pk: int) -> Response:
        """To another album of the same owner."""
        user = access.signed_in(request)
        album, body = access.album(user, pk, "edit"), MoveIn.read(request.data)
        ids = access.checked_ids(user, body["photos"])
        with albums.destination(user, body.get("to"), body.get("name", "")) as target:
            albums.move(user, album, target, ids)
        return self.retrieve(request, pk)

    @extend_schema(parameters=[common.WithSidecars], responses=binary(common.ZIP))
    @action(detail=True)
    def download(self, request: Request, pk: int) -> StreamingHttpResponse:
        """All originals as a zip. In an order by hand, their names are numbered."""
        album = access.album(user := access.signed_in(request), pk)
        is_by_hand = album.order == Album.Order.BY_HAND
        ids = list(
            album.memberships.filter(photo__trashed_at=None)
            .order_by(*["position"] * is_by_hand, "photo")
            .values_list("photo", flat=True)
        )
        options = common.WithSidecars.read(request.query_params)
        return common.attachment(
            downloads.zipped(user, ids, numbered=is_by_hand, **options),
            f"{album.name.replace('/', '_')}.zip",
            common.ZIP,
        )

    @extend_schema(request=None, responses=Changed)
    @action(detail=True, methods=["post"], url_path="label-folders", url_name="label-folders")
    def label_folders(self, request: Request, pk: int) -> Response:
        """The folders that photos came in become categories, for a curator, or else tags."""
        user = access.signed_in(request)
        return Response({"changed": labels.from_folders(user, access.album(user, pk, "edit"))})

    @extend_schema(parameters=[After], responses=page_of(ShareOut))
    @action(detail=True)
    def shares(self, request: Request, pk: int) -> Response:
        """Who else can see it."""
        return paged(
            request,
            access.album(access.signed_in(request), pk, "own").shares.select_related("user"),
            ShareOut,
        )

    @extend_schema(request=ShareIn, responses=page_of(ShareOut))
    @shares.mapping.post
    def share(self, request: Request, pk: int) -> Response:
        """Give, change or end one person's access."""
        albums.share(
            access.album(access.signed_in(request), pk, "own"), **ShareIn.read(request.data)
        )
        return self.shares(request, pk)


def collected(user: User, destination: dict[str, Any], photo_ids: Collection[int]) -> Response:
    with albums.destination(user, destination.get("album"), destination.get("name", "")) as album:
        albums.add(user, album, photo_ids)
    return album_reply(user, album.pk)


def album_reply(user: User, album_id: int, status: int = 200) -> Response:
    album = albums.with_covers(access.albums(user)).filter(pk=album_id).first()
    return Response(AlbumOut(album or access.album(user, album_id)).data, status)


def _arrival(arrival: Arrival) -> dict[str, object]:
    item = arrival.item
    stored = Outcome.ACCEPTED if item.photo is arrival.photo else Outcome.DUPLICATE
    return {
        "filename": item.path,
        "status": stored if item.photo else Outcome.REJECTED,
        "photo": item.photo_id,
        "reason": item.reason or None,
        "skipped": item.outcome == Outcome.SKIPPED,
        "restored": item.outcome == Outcome.RESTORED,
        "report": item.imported_in_id,
    }
