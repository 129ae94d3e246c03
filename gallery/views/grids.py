from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.organising import albums


def number(request: HttpRequest, name: str) -> int | None:
    """From the query string."""
    if not (text := request.GET.get(name)):
        return None
    if not (text.isdecimal() and len(text) < 16):
        raise ValidationError(f"“{name}” must be a whole number.")
    return int(text)


def is_fragment(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def grid_page(
    request: HttpRequest, listing: albums.Listing, template: str, **context: Any
) -> HttpResponse:
    """The page, or as the user scrolls, its next tiles."""
    photos = listing.after(listing.anchor(number(request, "after")), albums.PAGE + 1)
    context |= {
        "album": listing.album,
        "photos": photos[: albums.PAGE],
        "more": len(photos) > albums.PAGE,
    }
    if is_fragment(request):
        return render(request, "gallery/_tiles.html", context)
    return render(
        request,
        template,
        context | {"targets": access.albums(listing.user, "edit").order_by("name")},
    )
