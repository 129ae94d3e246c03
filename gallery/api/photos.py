from django.db import transaction
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access, limits
from gallery.api import common, descriptions
from gallery.api.common import After, Changed, PhotoIds, binary, page_of
from gallery.api.descriptions import DescriptionIn, DescriptionOut, names_field
from gallery.media import files, handouts
from gallery.models import Photo
from gallery.organising import downloads, trash
from gallery.organising.listing import Listing
from gallery.records import naming


class PhotoOut(serializers.ModelSerializer[Photo]):
    taken_at = serializers.SerializerMethodField(
        help_text="The camera's clock, which has no time zone."
    )

    class Meta:
        model = Photo
        fields = read_only_fields = [
            "id", "filename", "title", "width", "height", "size", "media_type", "sha256", "camera",
            "taken_at", "added_at", "status", "error", "stack",
        ]  # fmt: skip
        extra_kwargs = {
            "stack": {"help_text": "The same for copies, edits and bursts of one picture."}
        }

    def get_taken_at(self, photo: Photo) -> str | None:
        return photo.taken_at.replace(tzinfo=None).isoformat() if photo.taken_at else None


class PhotoWithLinks(PhotoOut):
    tags = serializers.SerializerMethodField()
    albums = serializers.SerializerMethodField()
    categories = serializers.SerializerMethodField(help_text="Those that a curator has confirmed.")
    picked = serializers.SerializerMethodField()
    favourite = serializers.SerializerMethodField()

    class Meta(PhotoOut.Meta):
        fields = [
            *PhotoOut.Meta.fields,
            "damaged",
            "tags",
            "albums",
            "categories",
            "picked",
            "favourite",
        ]

    def get_picked(self, photo: Photo) -> bool:
        return photo.picks.filter(user=self.context["user"]).exists()

    def get_favourite(self, photo: Photo) -> bool:
        return photo.favourites.filter(user=self.context["user"]).exists()

    def get_tags(self, photo: Photo) -> list[str]:
        return list(photo.tags.order_by("pk").values_list("name", flat=True))

    def get_albums(self, photo: Photo) -> list[int]:
        return list(
            access.albums(self.context["user"])
            .filter(memberships__photo=photo)
            .values_list("pk", flat=True)
        )

    def get_categories(self, photo: Photo) -> list[str]:
        return list(photo.labels.filter(belongs=True).values_list("category__name", flat=True))


class PhotoDetailOut(PhotoWithLinks, DescriptionOut):
    class Meta(PhotoWithLinks.Meta):
        fields = [*PhotoWithLinks.Meta.fields, *DescriptionOut().fields]


class PhotoIn(DescriptionIn):
    tags = names_field(required=False, help_text="These replace the photo's tags.")
    add_tags = names_field(required=False, help_text="Unlike `tags`, this undoes nobody's edit.")
    remove_tags = names_field(required=False)


class DescribingIn(PhotoIds, DescriptionIn):
    pass


class TaggingIn(PhotoIds):
    tags = names_field(allow_empty=False)


class PhotosDownloadIn(PhotoIds, common.WithSidecars):
    pass


class PlaceIn(After):
    moment = serializers.DateTimeField(required=False, help_text="`next` sets this too.")
    position = serializers.IntegerField(
        min_value=0, max_value=2**53, required=False, help_text="Or this, in an order by hand."
    )


def listed(request: Request, photos: Listing) -> Response:
    found = photos.after(photos.anchor(**PlaceIn.read(request.query_params)), common.PAGE + 1)
    return common.page_reply(request, found, PhotoOut, photos.key)


class PhotoViewSet(common.ViewSet):
    @extend_schema(parameters=[PlaceIn], responses=page_of(PhotoOut))
    def list(self, request: Request) -> Response:
        """Your own photos, newest first."""
        return listed(request, Listing(access.signed_in(request)))

    @extend_schema(responses=PhotoDetailOut)
    def retrieve(self, request: Request, pk: int) -> Response:
        """Width and height are as seen upright."""
        user = access.signed_in(request)
        own = PhotoWithLinks(photo := access.photo(user, pk), context={"user": user}).data
        return Response({**own, **DescriptionOut(descriptions.described_for(user, photo)).data})

    @extend_schema(request=PhotoIn, responses=PhotoDetailOut)
    def partial_update(self, request: Request, pk: int) -> Response:
        """What you set wins over what the file says. What you leave out stays as it is."""
        user = access.signed_in(request)
        photo, body = access.photo(user, pk, "edit"), PhotoIn.read(request.data)
        tags = {name: body.pop(name) for name in list(body) if name.endswith("tags")}
        with transaction.atomic():
            naming.retag(photo, **tags)
            descriptions.record(user, [photo.pk], body)
        return self.retrieve(request, pk)

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, pk: int) -> Response:
        """Move it to the trash, out of all its albums."""
        trash.discard_photos([access.photo(access.signed_in(request), pk, "own").pk])
        return Response(status=204)

    @extend_schema(responses=binary(common.JPEG))
    @action(detail=True)
    def thumbnail(self, request: Request, pk: int) -> HttpResponse:
        """Upright and uncropped, about 360 pixels on its shorter side."""
        return _rendition(request, pk, "thumbnails")

    @extend_schema(responses=binary(common.JPEG))
    @action(detail=True)
    def sharp(self, request: Request, pk: int) -> HttpResponse:
        """As the thumbnail, at 720 pixels."""
        return _rendition(request, pk, "sharp")

    @extend_schema(responses=binary(common.JPEG))
    @action(detail=True)
    def preview(self, request: Request, pk: int) -> HttpResponse:
        """As the thumbnail, at 1,440 pixels."""
        return _rendition(request, pk, "previews")

    @extend_schema(responses=binary(common.JPEG))
    @action(detail=True)
    def full(self, request: Request, pk: int) -> HttpResponse:
        """As the thumbnail, with all the original's detail up to 12,000 pixels."""
        photo = access.photo(access.signed_in(request), pk)
        return common.picture(files.jpeg_within(photo, limits.JPEG_SIDE))

    @extend_schema(responses=binary("image/*"))
    @action(detail=True)
    def original(self, request: Request, pk: int) -> FileResponse:
        """The uploaded bytes. From a share that shows no places, a copy that names none."""
        photo = access.photo(user := access.signed_in(request), pk)
        handout = handouts.of(photo, access.sees_place(user, photo))
        return FileResponse(
            handout.file,
            as_attachment=True,
            filename=handout.name,
            content_type=handout.media_type,
            headers={"Cache-Control": "private"},
        )

    @extend_schema(responses=binary(common.XMP))
    @action(detail=True)
    def sidecar(self, request: Request, pk: int) -> StreamingHttpResponse:
        """All that is said of it, as XMP."""
        photo = access.photo(user := access.signed_in(request), pk)
        packet = downloads.sidecar(photo, access.sees_place(user, photo))
        return common.attachment([packet], f"{photo.filename}.xmp", common.XMP)

    @extend_schema(request=DescribingIn, responses=Changed)
    @action(detail=False, methods=["post"])
    def describe(self, request: Request) -> Response:
        """Set the same metadata on several photos, or shift their dates together."""
        user, body = access.signed_in(request), DescribingIn.read(request.data)
        ids = access.checked_ids(user, body.pop("photos"), "edit")
        descriptions.record(user, ids, body)
        return Response({"changed": len(ids)})

    @extend_schema(request=PhotoIds, responses=Changed)
    @action(detail=False, methods=["post"])
    def discard(self, request: Request) -> Response:
        """Move several photos to the trash."""
        ids = access.checked_ids(
            access.signed_in(request), PhotoIds.read(request.data)["photos"], "own"
        )
        trash.discard_photos(ids)
        return Response({"changed": len(ids)})

    @extend_schema(request=TaggingIn, responses=Changed)
    @action(detail=False, methods=["post"])
    def tag(self, request: Request) -> Response:
        """Add tags to several photos."""
        body = TaggingIn.read(request.data)
        ids = access.checked_ids(access.signed_in(request), body["photos"], "edit")
        naming.tag_photos([(photo, tag) for photo in ids for tag in body["tags"]])
        return Response({"changed": len(ids)})

    @extend_schema(request=PhotosDownloadIn, responses=binary(common.ZIP))
    @action(detail=False, methods=["post"])
    def download(self, request: Request) -> StreamingHttpResponse:
        """Several originals as a zip."""
        user, body = access.signed_in(request), PhotosDownloadIn.read(request.data)
        zipped = downloads.zipped(user, access.checked_ids(user, body["photos"]), body["sidecars"])
        return common.attachment(zipped, "photos.zip", common.ZIP)


def _rendition(request: Request, pk: int, kind: files.Rendition) -> HttpResponse:
    photo = access.photo(access.signed_in(request), pk)
    kept = files.kept(photo, kind)
    jpeg = kept or files.rendition(photo, kind)
    # While an original is offline, its thumbnail stands in for the larger ones.
    is_final = bool(kept or files.kept(photo, kind))
    is_versioned = request.query_params.get("v") == photo.sha256[:8]
    return common.picture(jpeg, is_versioned=is_versioned and is_final)
