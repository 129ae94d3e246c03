from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.api.photos import PlaceIn
from gallery.organising.listing import PAGE, Listing
from gallery.views.forms import page_errors


def number(request: HttpRequest, name: str) -> int | None:
    """From the query string."""
    return next(reversed(numbers(request, name)), None)


def numbers(request: HttpRequest, name: str) -> list[int]:
    texts = [text for text in request.GET.getlist(name) if text]
    if not all(text.isdecimal() and len(text) < 16 for text in texts):
        raise ValidationError(f"“{name}” must be a whole number.")
    return [int(text) for text in texts]


def is_fragment(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def grid_page(
    request: HttpRequest, listing: Listing, template: str, **context: Any
) -> HttpResponse:
    """The page, or as the user scrolls, its next tiles."""
    with page_errors():
        start = listing.anchor(**PlaceIn.read(request.GET))
    photos = listing.after(start, PAGE + 1)
    context |= {
        "album": listing.album,
        "folder": listing.folder,
        "is_by_hand": listing.key == "position",
        "photos": photos[:PAGE],
        "more": len(photos) > PAGE,
    }
    if is_fragment(request):
        return render(request, "gallery/_tiles.html", context)
    return render(
        request,
        template,
        context | {"targets": access.albums(listing.user, "edit").order_by("name")},
    )
