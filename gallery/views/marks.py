from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access, limits
from gallery.batches import in_order
from gallery.models import Photo
from gallery.organising import marking
from gallery.organising.listing import Listing
from gallery.views.grids import grid_page, numbers


def picks(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    context = {
        "photos": [pick.photo for pick in marking.picks(user).select_related("photo")],
        "is_by_hand": True,
        "can_arrange": True,
        "targets": access.albums(user, "edit").order_by("name"),
    }
    return render(request, "gallery/picks.html", context)


def favourites(request: HttpRequest) -> HttpResponse:
    listing = Listing(access.signed_in(request), favourites=True)
    return grid_page(request, listing, "gallery/favourites.html")


def compare(request: HttpRequest) -> HttpResponse:
    if len(ids := numbers(request, "photos")) > limits.COMPARED:
        raise ValidationError(f"Up to {limits.COMPARED} photos can be compared at once.")
    photos = list(in_order(Photo, access.visible_ids(access.signed_in(request), ids)))
    return render(request, "gallery/compare.html", {"photos": photos})
