from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.api.album_shapes import SubfolderIn
from gallery.api.descriptions import described_for
from gallery.metadata.reconciling import stand_in_title
from gallery.models import Photo
from gallery.organising import trash
from gallery.organising.listing import PAGE, Listing
from gallery.views.forms import page_errors
from gallery.views.grids import grid_page, is_fragment, number


def index(request: HttpRequest) -> HttpResponse:
    return grid_page(
        request,
        Listing(access.signed_in(request)),
        "gallery/photos.html",
        owned=True,
        editable=True,
    )


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    photo = access.photo(user, pk)
    context = _known(user, photo)
    album = next((each for each in context["albums"] if each.pk == number(request, "album")), None)
    if album is None and photo.owner_id != user.pk:
        album = next(iter(context["albums"]), None)
    with page_errors():
        listing = Listing(user, album, SubfolderIn.read(request.GET)["folder"])
    context |= {
        "album": album,
        "previous": listing.after(photo, 1, backwards=True),
        "following": listing.after(photo, 1),
    }
    return render(request, "gallery/photo.html", context)


def panel(request: HttpRequest, pk: int) -> HttpResponse:
    """The viewer's."""
    user = access.signed_in(request)
    return render(request, "gallery/_panel.html", _known(user, access.photo(user, pk)))


def _known(user: User, photo: Photo) -> dict[str, Any]:
    return {
        "photo": photo,
        "photos": [photo],
        "albums": list(access.albums(user).filter(memberships__photo=photo)),
        "tags": list(photo.tags.order_by("pk").values_list("name", flat=True)),
        "labels": photo.labels.select_related("category", "user"),
        "editable": photo.owner_id == user.pk or bool(access.visible_ids(user, [photo.pk], "edit")),
        "said": (said := described_for(user, photo)),
        # A caption that only stands in for a title is shown as a caption.
        "title": "" if photo.title == stand_in_title(said["caption"]) else photo.title,
        "sees_place": access.sees_place(user, photo),
        "megapixels": photo.pixels / 1e6,
    }


def trash_page(request: HttpRequest) -> HttpResponse:
    user, after = access.signed_in(request), number(request, "after")
    rows = trash.trashed_photos(user).order_by("-pk")
    photos = list((rows.filter(pk__lt=after) if after else rows)[: PAGE + 1])
    context = {
        "photos": photos[:PAGE],
        "more": len(photos) > PAGE,
        "trashed": True,
        "albums": trash.trashed_albums(user),
        "shelters": trash.sheltering(user),
    }
    return render(
        request, "gallery/_tiles.html" if is_fragment(request) else "gallery/trash.html", context
    )
