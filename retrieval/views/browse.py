"""Pages that are neither a search nor a curator's."""

import json
import secrets

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from gallery import access
from gallery.views.grids import number
from retrieval.analysis import anatomy, duplicates, regions
from retrieval.search import searches
from retrieval.search.query import Query
from retrieval.views import charts
from retrieval.views.asking import form_context

HISTORY = 50


def home(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    context = {
        "photos": searches.variety(user, number(request, "seed") or 0),
        "next_seed": secrets.randbelow(10**6),
    }
    return render(request, "search/home.html", context | form_context(user, Query()))


def history(request: HttpRequest) -> HttpResponse:
    user, before = access.signed_in(request), number(request, "before")
    rows = searches.owned(user).order_by("-pk").prefetch_related("judgements")
    recent = list((rows.filter(pk__lt=before) if before else rows).filter(name="")[: HISTORY + 1])
    lists = {"saved": list(rows.exclude(name="")), "recent": recent[:HISTORY]}
    queries = {search: Query(**search.query) for each in lists.values() for search in each}
    visible = set(
        access.visible_ids(
            user, (photo for query in queries.values() for photo in query.examples[:1])
        )
    )
    context = {
        name: [
            (search, queries[search], visible.intersection(queries[search].examples[:1]))
            for search in each
        ]
        for name, each in lists.items()
    }
    return render(
        request,
        "search/history.html",
        {**context, "before": recent[HISTORY - 1].pk if recent[HISTORY:] else None},
    )


def duplicates_page(request: HttpRequest) -> HttpResponse:
    waiting = duplicates.compare_for(user := access.signed_in(request))
    groups = duplicates.groups(user, number(request, "after") or 0)
    after = max(groups) if len(groups) == duplicates.PAGE else None
    return render(
        request,
        "search/duplicates.html",
        {"groups": groups.values(), "after": after, "waiting": waiting},
    )


def seen(request: HttpRequest, pk: int) -> HttpResponse:
    photo = access.photo(access.signed_in(request), pk)
    context: dict[str, object] = {"photo": photo, "seen": (found := anatomy.of_photo(photo))}
    if found:
        keys = {"Working JPEG": found.components["jpeg"], "The file's own stream": found.stream_key}
        context |= {
            "palette": charts.stacked([(swatch.colour, swatch.share) for swatch in found.palette]),
            "texture": charts.lines(
                {"Texture": [100 * share for share in found.components["texture"]]},
                range(64),
                "Pattern bin",
                "% of pixels",
            ),
            "jpeg": charts.lines(
                keys, range(1, 65), "Coefficient, in zig-zag order", "Mean category"
            ),
        }
    return render(request, "search/_seen.html", context)


def decoding(request: HttpRequest, pk: int) -> HttpResponse:
    photo = access.photo(access.signed_in(request), pk)
    curves = anatomy.psnr_curves(photo)
    chart = charts.lines(curves, range(1, 65), "Coefficients", "PSNR, dB", from_zero=False)
    return render(
        request,
        "search/_decoding.html",
        {"photo": photo, "chart": chart, "curves": json.dumps(curves)},
    )


def region_picker(request: HttpRequest, pk: int) -> HttpResponse:
    photo = access.photo(user := access.signed_in(request), pk)
    keywords = regions.labelling_keywords(user) if access.is_curator(user) else []
    return render(
        request,
        "search/_regions.html",
        {"photo": photo, "regions": regions.of_photo(photo), "keywords": keywords},
    )
