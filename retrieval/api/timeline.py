"""The timeline, groups and trips."""

import calendar
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from gallery import access
from gallery.api import common
from gallery.api.album_shapes import AlbumOut
from gallery.api.albums import album_reply
from gallery.api.common import In, Out, page_of
from gallery.api.photos import PhotoOut
from retrieval.browsing import groups, trips
from retrieval.browsing.timeline import TOP, Spot, Timeline

KINDS = [*groups.FACETS, "folders"]


class SpotField(serializers.CharField):
    def run_validation(self, data: Any = None) -> Spot:
        text = super().run_validation(data)
        with suppress(ValueError):
            return _spot(text) if text else TOP
        raise serializers.ValidationError("Write it as 2019, 2019-07, 2019-07-14 or undated.")


class StartIn(In):
    start = SpotField(
        max_length=60,
        allow_blank=True,
        default="",
        help_text="A year, month or day, as `2019-07`, or `undated`. `next` sets it too.",
    )


class DayOut(Out):
    date = serializers.CharField(allow_blank=True, help_text="As far as it is known.")
    places = serializers.ListField(child=serializers.CharField())
    photos = PhotoOut(many=True)


class MonthOut(Out):
    month = serializers.CharField(help_text="As `2019-07`, or `undated`.")
    count = serializers.IntegerField()


class KindIn(In):
    kind = serializers.ChoiceField(KINDS)
    offset = serializers.IntegerField(min_value=0, max_value=2**31, default=0)


class NamedGroupOut(Out):
    name = serializers.CharField()
    count = serializers.IntegerField()
    cover = serializers.IntegerField(allow_null=True)
    query = serializers.DictField(help_text="A search for it. Of a folder, its album and path.")


class TripOut(Out):
    name = serializers.CharField()
    first = serializers.DateField()
    last = serializers.DateField()
    count = serializers.IntegerField()
    cover = serializers.IntegerField()
    album = serializers.IntegerField(allow_null=True, help_text="Once it has been made one.")


class TripIn(In):
    first = serializers.DateField(help_text="Its first day.")


class TimelineViewSet(common.ViewSet):
    @extend_schema(parameters=[StartIn], responses=page_of(DayOut))
    def list(self, request: Request) -> Response:
        """All that you can see, newest first. A day can go on in the next page."""
        timeline = Timeline(access.signed_in(request))
        photos = timeline.after(StartIn.read(request.query_params)["start"], common.PAGE + 1)
        page, following = photos[: common.PAGE], None
        if len(photos) > len(page):
            following = common.next_url(request, start=str(Spot.of(page[-1])))
        days = DayOut(timeline.by_day(page), many=True).data
        return Response({"results": days, "next": following})

    @extend_schema(responses=page_of(MonthOut))
    @action(detail=False)
    def months(self, request: Request) -> Response:
        """Those that have photos, all on one page."""
        months = Timeline(access.signed_in(request)).months()
        return Response({"results": [{"month": m, "count": n} for m, n in months], "next": None})


class GroupViewSet(common.ViewSet):
    @extend_schema(parameters=[KindIn], responses=page_of(NamedGroupOut))
    def list(self, request: Request) -> Response:
        """Your places, people, tags or folders, the largest first."""
        asked = KindIn.read(request.query_params)
        every, end = (
            groups.of_kind(access.signed_in(request), asked["kind"]),
            asked["offset"] + common.PAGE,
        )
        following = common.next_url(request, offset=end) if end < len(every) else None
        return Response(
            {"results": list(map(vars, every[asked["offset"] : end])), "next": following}
        )


class TripViewSet(common.ViewSet):
    @extend_schema(responses=page_of(TripOut))
    def list(self, request: Request) -> Response:
        """Proposed from the dates and positions of your own photos, all on one page."""
        found = trips.of(access.signed_in(request))
        return Response({"results": TripOut(found, many=True).data, "next": None})

    @extend_schema(request=TripIn, responses=AlbumOut)
    @action(detail=False, methods=["post"])
    def collect(self, request: Request) -> Response:
        """Make one an album."""
        user, first = access.signed_in(request), TripIn.read(request.data)["first"]
        if not (trip := next((each for each in trips.of(user) if each.first == first), None)):
            raise Http404("No trip begins on that day.")
        return album_reply(user, trips.make_album(user, trip))


def _spot(text: str) -> Spot:
    if text == "undated":
        return Spot.top_of(None)
    if found := re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", text):
        year, month = int(found[1]), int(found[2] or 12)
        return Spot.top_of(date(year, month, int(found[3] or calendar.monthrange(year, month)[1])))
    moment, _, photo = text.partition("_")
    return Spot(datetime.fromisoformat(moment).replace(tzinfo=UTC), min(abs(int(photo)), 2**53))
