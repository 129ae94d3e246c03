from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.api.album_shapes import SubfolderIn
from gallery.importing import reports
from gallery.models import Album, Import
from gallery.organising import albums, browsing
from gallery.organising.listing import Listing
from gallery.views.forms import page_errors
from gallery.views.grids import grid_page, number, numbers

REPORT_ROWS = 200
BANNER_FAILURES = 5
FIRST_SHOWN = ("failed", "restored", "mended", "added", "updated", "duplicate", "skipped")


def index(request: HttpRequest) -> HttpResponse:
    visible = albums.with_covers(access.albums(access.signed_in(request))).order_by("-pk")
    context = {"albums": visible, "uploads": _finished_uploads(request)}
    return render(request, "gallery/albums.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    album = access.album(user, pk)
    with page_errors():
        folder = SubfolderIn.read(request.GET)["folder"]
    return grid_page(
        request,
        Listing(user, album, folder),
        "gallery/album.html",
        trail=browsing.trail(folder),
        # Called only by the whole page, and not for each further set of tiles.
        subfolders=lambda: browsing.subfolders(album, folder),
        folder_total=browsing.photos_in(album, folder).count,
        orders=Album.Order.choices,
        owned=album.owner_id == user.pk,
        editable=(editable := access.albums(user, "edit").filter(pk=pk).exists),
        can_arrange=album.order == Album.Order.BY_HAND and editable(),
        neighbours=access.albums(user, "edit")
        .filter(owner=album.owner_id)
        .exclude(pk=pk)
        .order_by("name"),
        shares=album.shares.select_related("user"),
        imports=reports.visible(user).filter(album=album).order_by("-pk")[:5],
        uploads=_finished_uploads(request),
    )


def _finished_uploads(request: HttpRequest) -> list[dict[str, Any]]:
    user = access.signed_in(request)
    found = reports.visible(user).filter(pk__in=numbers(request, "report")).order_by("pk")
    return [_summary(user, import_) for import_ in found]


def _summary(user: User, import_: Import) -> dict[str, Any]:
    return {
        "report": import_,
        "counts": reports.counts(user, import_),
        "failures": reports.items(user, import_, "failed")[:BANNER_FAILURES],
        "has_folders": reports.items(user, import_).exclude(folder="").exists(),
    }


def banner(request: HttpRequest, pk: int) -> HttpResponse:
    import_ = reports.get(user := access.signed_in(request), pk)
    return render(request, "gallery/_uploaded.html", {"upload": _summary(user, import_)})


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    return render(
        request,
        "gallery/_progress.html",
        {"album": access.album(access.signed_in(request), pk), "polled": True},
    )


def report(request: HttpRequest, pk: int) -> HttpResponse:
    import_ = reports.get(user := access.signed_in(request), pk)
    counts = reports.counts(user, import_)
    group = request.GET.get("group") or next(
        (name for name in FIRST_SHOWN if counts[name]),
        "added",
    )
    rows = list(
        reports.items(user, import_, group).filter(pk__gt=number(request, "after") or 0)[
            : REPORT_ROWS + 1
        ]
    )
    context = {
        "report": import_,
        "counts": counts,
        "groups": {name: counts[name] for name in reports.groups_shown(counts)},
        "group": group,
        "items": rows[:REPORT_ROWS],
        "more": len(rows) > REPORT_ROWS,
        "unlisted": counts.get(group, 0) - reports.items(user, import_, group).count(),
    }
    return render(request, "gallery/report.html", context)
