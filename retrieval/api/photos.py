"""What has been computed about one photo."""

from dataclasses import asdict
from typing import get_args

from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access, limits
from gallery.api import common
from gallery.api.common import Changed, File, In, Out, binary, page_of
from retrieval.analysis import anatomy, regions, transcripts
from retrieval.api.search_shapes import WhereOut
from retrieval.curation import region_labels
from retrieval.engine.jpeg.progressive import LEVELS


def numbers(allow_null: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.FloatField(allow_null=allow_null))


class RegionOut(Out):
    number = serializers.IntegerField()
    area = serializers.FloatField()
    outline = serializers.CharField(help_text="An SVG path in a 64 × 64 box.")
    predicted = serializers.ListField(child=serializers.CharField())
    label = serializers.CharField(allow_blank=True, help_text="What a curator said.")  # type: ignore[assignment]


class SwatchOut(Out):
    colour = serializers.CharField()
    share = serializers.FloatField()


class BlockRegionOut(Out):
    category = serializers.IntegerField()
    area = serializers.FloatField()
    outline = serializers.CharField(help_text="An SVG path in the box of `block_grid`.")


class SignatureOut(Out):
    components = serializers.DictField(child=numbers())
    stream_key = numbers()
    palette = SwatchOut(many=True)
    regions = RegionOut(many=True)
    block_regions = BlockRegionOut(many=True)
    block_grid = serializers.ListField(child=serializers.IntegerField())


class CurvesOut(Out):
    curves = serializers.DictField(
        child=numbers(allow_null=True),
        help_text="Per level, for 1 to 64 coefficients; null where exact.",
    )


class LineOut(Out):
    text = serializers.CharField()
    box = WhereOut()


class TranscriptOut(Out):
    status = serializers.ChoiceField(
        get_args(transcripts.State), help_text="Unless it is `read`, there are no lines."
    )
    text = serializers.CharField(allow_blank=True, help_text="The lines, with newlines between.")
    lines = LineOut(many=True)


class DecodingIn(In):
    level = serializers.IntegerField(
        min_value=1,
        max_value=LEVELS,
        required=False,
        help_text="J1 to J6; left out, the exact inverse DCT.",
    )
    coefficients = serializers.IntegerField(min_value=1, max_value=64, default=64)


class RegionLabelIn(In):
    region = serializers.IntegerField(min_value=1, max_value=255)
    keyword = serializers.CharField(
        max_length=limits.TAG_LENGTH,
        allow_blank=True,
        help_text="Any word, or `none`; empty removes the label.",
    )


class MasksIn(In):
    files = serializers.ListField(
        child=File(),
        allow_empty=False,
        help_text="PNGs named as their photos, with a class number per pixel.",
    )
    legend = serializers.CharField(
        max_length=100_000, help_text="One class per line, as in `28 sky`."
    )


class AnalysisViewSet(common.ViewSet):
    @extend_schema(responses=SignatureOut)
    @action(detail=True)
    def signature(self, request: Request, pk: int) -> Response:
        """Its raw components, and both kinds of region. `stream_key` is Feature 1 of the
        original's own bit stream.
        """
        if seen := anatomy.of_photo(access.photo(access.signed_in(request), pk)):
            return Response(
                vars(seen)
                | {
                    name: [*map(asdict, getattr(seen, name))]
                    for name in ("palette", "regions", "block_regions")
                }
            )
        raise Http404("The photo has not been indexed.")

    @extend_schema(responses=page_of(RegionOut))
    @action(detail=True)
    def regions(self, request: Request, pk: int) -> Response:
        """Its mean-shift regions, largest first."""
        found = regions.of_photo(access.photo(access.signed_in(request), pk))
        return Response({"results": RegionOut(found, many=True).data, "next": None})

    @extend_schema(request=RegionLabelIn, responses=page_of(RegionOut))
    @regions.mapping.post
    def label_region(self, request: Request, pk: int) -> Response:
        """For curators."""
        user = access.curator(request)
        photo, body = access.photo(user, pk), RegionLabelIn.read(request.data)
        region_labels.label(user, photo.pk, {body["region"]: body["keyword"]})
        return self.regions(request, pk)

    @extend_schema(responses=TranscriptOut)
    @action(detail=True)
    def text(self, request: Request, pk: int) -> Response:
        """The text that was read in it, in reading order."""
        photo = access.photo(access.signed_in(request), pk)
        return Response(TranscriptOut(transcripts.of_photo(photo)).data)

    @extend_schema(parameters=[DecodingIn], responses=binary(common.PNG))
    @action(detail=True)
    def progressive(self, request: Request, pk: int) -> HttpResponse:
        """The luminance of its working JPEG, by the thesis's progressive decoder."""
        photo, wanted = (
            access.photo(access.signed_in(request), pk),
            DecodingIn.read(request.query_params),
        )
        return common.picture(
            anatomy.decoded_png(photo, wanted.get("level"), wanted["coefficients"]), common.PNG
        )

    @extend_schema(responses=CurvesOut)
    @action(detail=True)
    def psnr(self, request: Request, pk: int) -> Response:
        """The thesis's Figure 3.4 for this photo, in decibels against the exact decoding."""
        return Response(
            {"curves": anatomy.psnr_curves(access.photo(access.signed_in(request), pk))}
        )


class MaskViewSet(common.ViewSet):
    @extend_schema(request={"multipart/form-data": MasksIn}, responses=Changed)
    @action(detail=True, methods=["post"], url_name="import")
    def masks(self, request: Request, pk: int) -> Response:
        """Label regions from masks, all or nothing. For curators."""
        user = access.curator(request)
        album, body = access.album(user, pk), MasksIn.read(request.data)
        masks = [(upload.name, upload.file) for upload in body["files"]]
        return Response({"changed": region_labels.import_masks(user, album, masks, body["legend"])})
