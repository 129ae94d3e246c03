from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.importing import reports
from gallery.organising import albums
from gallery.views.grids import grid_page, number

REPORT_ROWS = 200


def index(request: HttpRequest) -> HttpResponse:
    visible = albums.with_covers(access.albums(access.signed_in(request))).order_by("-pk")
    return render(request, "gallery/albums.html", {"albums": visible})


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    album = access.album(user, pk)
    latest = reports.visible(user).filter(album=album).order_by("-pk")[:5]
    finished = (
        reports.get(user, report_id, album) if (report_id := number(request, "report")) else None
    )
    return grid_page(
        request,
        albums.Listing(user, album),
        "gallery/album.html",
        owned=album.owner_id == user.pk,
        editable=access.albums(user, "edit").filter(pk=pk).exists,
        shares=album.shares.select_related("user"),
        imports=latest,
        finished=finished,
        counts=finished and reports.counts(user, finished),
        known=number(request, "known"),
        failures=finished and reports.items(user, finished, "failed")[:5],
        has_folders=finished and reports.items(user, finished).exclude(folder="").exists(),
    )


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
        (name for name in ("failed", "restored", "mended", "added", "updated") if counts[name]),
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
    }
    return render(request, "gallery/report.html", context)
