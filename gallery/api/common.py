"""Fields, pages and replies that the whole API shares."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from gallery import limits
from gallery.api.parsers import Upload
from gallery.text import storable

PAGE = 100
XMP = "application/rdf+xml"
ZIP, CSV, JPEG, PNG = "application/zip", "text/csv", "image/jpeg", "image/png"


class ViewSet(viewsets.ViewSet):
    lookup_value_converter = "int"


class Out(serializers.Serializer[Any]):
    """The shape of a reply."""


class In(serializers.Serializer[Any]):
    """The shape of a request's body, or of its query string."""

    @classmethod
    def read(cls, data: Any, **context: Any) -> dict[str, Any]:
        serializer = cls(data=data, context=context)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=2**53, **options)


class Ids(serializers.ListField):
    def __init__(self, max_length: int = limits.PHOTOS_PER_REQUEST, **options: Any) -> None:
        super().__init__(child=Id(), max_length=max_length, **options)

    def to_internal_value(self, data: Any) -> list[int]:
        # Refused before each item is checked, and not after.
        if isinstance(data, list) and len(data) > (self.max_length or 0):
            self.fail("max_length", max_length=self.max_length)
        return list(dict.fromkeys(super().to_internal_value(data)))


@extend_schema_field(OpenApiTypes.BINARY)
class File(serializers.Field[Upload, Upload, str, Any]):
    def to_internal_value(self, data: Upload) -> Upload:
        if not isinstance(data, Upload):
            raise serializers.ValidationError("Send this as a file, in multipart/form-data.")
        return data


class PhotoIds(In):
    photos = Ids(allow_empty=False)


class ArrangeIn(PhotoIds):
    before = Id(required=False, allow_null=True, help_text="A photo. Without one, to the end.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("before") in attrs["photos"]:
            raise serializers.ValidationError({"before": "That is one of the photos to move."})
        return attrs


class WithSidecars(In):
    sidecars = serializers.BooleanField(
        default=False, help_text="Add an XMP file for each photo, with all that is said of it."
    )


class Destination(In):
    """An album, or the name of a new one."""

    album = Id(required=False)
    name = serializers.CharField(
        max_length=limits.NAME_LENGTH,
        required=False,
        help_text="Of a new album, in place of `album`.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "album" not in attrs and "name" not in attrs:
            raise serializers.ValidationError({"album": "Give an album, or the name of a new one."})
        return attrs


class After(In):
    after = Id(required=False, help_text="Where the previous page ended; `next` sets it.")


class Changed(Out):
    changed = serializers.IntegerField()


@cache
def page_of(item: type[serializers.BaseSerializer[Any]]) -> type[Out]:
    fields = {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    return type(f"{item.__name__.removesuffix('Out')}Page", (Out,), fields)


def next_url(request: Request, **parameters: Any) -> str:
    url = request.build_absolute_uri()
    for name, value in parameters.items():
        url = replace_query_param(url, name, value)
    return url


def paged(
    request: Request,
    rows: QuerySet[Any],
    item: type[serializers.BaseSerializer[Any]],
    newest_first: bool = False,
) -> Response:
    """By id, so that a deep page is as quick as the first."""
    if after := After.read(request.query_params).get("after"):
        rows = rows.filter(**{"pk__lt" if newest_first else "pk__gt": after})
    return page_reply(
        request, list(rows.order_by("-pk" if newest_first else "pk")[: PAGE + 1]), item
    )


def page_reply(
    request: Request, rows: Sequence[Any], item: type[serializers.BaseSerializer[Any]], *order: str
) -> Response:
    """`rows` has one more than a page if there is another. `order` is what comes before the id."""
    following = None
    if len(rows) > PAGE:
        last = rows[PAGE - 1]
        following = next_url(request, after=last.pk, **{key: getattr(last, key) for key in order})
    results = item(rows[:PAGE], many=True, context={"user": request.user}).data
    return Response({"results": results, "next": following})


def binary(*media_types: str) -> Mapping[tuple[int, str], OpenApiTypes]:
    return {(200, media_type): OpenApiTypes.BINARY for media_type in media_types}


def picture(content: bytes, media_type: str = JPEG, is_versioned: bool = False) -> HttpResponse:
    """Not kept for long, since a file can be edited, unless its URL changes when it is."""
    life = f"max-age={30 * 24 * 3600}, immutable" if is_versioned else "max-age=3600"
    headers = {"Cache-Control": f"private, {life}", "Vary": "Authorization"}
    return HttpResponse(content, content_type=media_type, headers=headers)


def attachment(chunks: Iterable[bytes], name: str, media_type: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, storable(name)) or ""
    return StreamingHttpResponse(
        chunks, content_type=media_type, headers={"Content-Disposition": disposition}
    )
