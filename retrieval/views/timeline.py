"""The start page, and the other ways to browse."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.gzip import gzip_page

from gallery import access
from gallery.models import Photo
from gallery.views.forms import page_errors
from gallery.views.grids import is_fragment, number
from retrieval.api.timeline import StartIn
from retrieval.browsing import groups, trips
from retrieval.browsing.timeline import Day, Spot, Timeline
from retrieval.search.query import Query
from retrieval.views.asking import form_context

STRETCH = 100
GROUPS = 200
# By the name in its URL: a page's kind of group, and what to say if there is none.
GROUP_PAGES = {
    "places": ("place", "Photos with a position, or a place that you have given them, show here."),
    "people": ("people", "People that a photo's metadata names, or that you add to it, show here."),
    "tags": ("tags", "Tags from your files, and those that you add, show here."),
    "folders": ("folders", "The folders that your photos came in show here."),
}


@dataclass(frozen=True)
class Heading:
    day: Day
    month: str  # if one begins with this day
    start: Spot  # from which the timeline shows this day first


@gzip_page
def home(request: HttpRequest) -> HttpResponse:
    """Or as the user scrolls, a stretch after `start`, or with `earlier` the one up to it."""
    timeline = Timeline(user := access.signed_in(request))
    with page_errors():
        start = StartIn.read(request.GET)["start"]
    context = _stretch(timeline, start, "earlier" in request.GET)
    if is_fragment(request):
        return render(request, "browse/_stretch.html", context)
    context |= form_context(user, Query()) | {
        "months": timeline.months(),
        "targets": access.albums(user, "edit").order_by("name"),
        "owned": True,
        "editable": True,
    }
    return render(request, "browse/timeline.html", context)


def _stretch(timeline: Timeline, start: Spot, is_earlier: bool) -> dict[str, Any]:
    # A spot stands between photos: all that are at it or above it lie behind.
    above = Spot(start.moment, start.photo - 1)
    photos = [] if is_earlier else timeline.after(start, STRETCH + 1)
    if is_earlier or not photos:  # A jump past the end shows the last stretch.
        page, more = _whole_days(timeline.after(above, STRETCH + 1, backwards=True))[::-1], False
    else:
        page = _whole_days(photos)
        more = len(page) < len(photos)
    previous = timeline.after(Spot.of(page[0]), 1, backwards=True) if page else []
    headings, month = [], _month(previous[0]) if previous else None
    for day in timeline.by_day(page):
        first = Spot.of(day.photos[0])
        begins = _month(day.photos[0])
        headings.append(
            Heading(day, begins * (begins != month), first._replace(photo=first.photo + 1))
        )
        month = begins
    return {
        "headings": headings,
        "photos": page,
        "earlier": headings[0].start if previous else None,
        "following": Spot.of(page[-1]) if more else None,
    }


def _whole_days(photos: list[Photo]) -> list[Photo]:
    """Less the day that the one past a stretch belongs to, unless that is much of it."""
    if len(photos) <= STRETCH:
        return photos
    days = [Spot.of(photo).moment.date() for photo in photos]
    return photos[: cut if (cut := days.index(days[-1])) > STRETCH / 2 else STRETCH]


def _month(photo: Photo) -> str:
    return photo.taken_at.isoformat()[:7] if photo.taken_at else "undated"


def group_page(request: HttpRequest, name: str) -> HttpResponse:
    kind, if_none = GROUP_PAGES[name]
    offset, every = number(request, "offset") or 0, groups.of_kind(access.signed_in(request), kind)
    context = {
        "name": name,
        "if_none": if_none,
        "groups": [(group, _link(group.query)) for group in every[offset : offset + GROUPS]],
        "following": offset + GROUPS if offset + GROUPS < len(every) else None,
    }
    template = "browse/_groups.html" if is_fragment(request) else "browse/groups.html"
    return render(request, template, context)


def _link(query: dict[str, Any]) -> str:
    if "folder" in query:
        return f"{reverse('album', args=[query['album']])}?{urlencode({'folder': query['folder']})}"
    return f"{reverse('ask')}?{urlencode(query | {'sort': 'newest'}, doseq=True)}"


def trips_page(request: HttpRequest) -> HttpResponse:
    return render(request, "browse/trips.html", {"trips": trips.of(access.signed_in(request))})
