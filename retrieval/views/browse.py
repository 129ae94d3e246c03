"""Pages that are neither a search nor a curator's."""

import json
import secrets

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from more_itertools import flatten

from gallery import access
from gallery.views.grids import number
from retrieval.analysis import anatomy, duplicates, regions, transcripts
from retrieval.curation import region_labels
from retrieval.search import history, suggestions
from retrieval.search.clauses.examples import Examples
from retrieval.search.query import Query
from retrieval.views import charts
from retrieval.views.asking import form_context

HISTORY = 50


def explore(request: HttpRequest) -> HttpResponse:
    user = access.signed_in(request)
    context = {
        "photos": suggestions.variety(user, number(request, "seed") or 0),
        "next_seed": secrets.randbelow(10**6),
        "categories": suggestions.categories(),
        "keywords": regions.searchable_keywords(),
    }
    return render(request, "browse/explore.html", context | form_context(user, Query()))


def history_page(request: HttpRequest) -> HttpResponse:
    user, before = access.signed_in(request), number(request, "before")
    rows = history.owned(user).order_by("-pk").prefetch_related("thumbs")
    recent = list((rows.filter(pk__lt=before) if before else rows).filter(name="")[: HISTORY + 1])
    lists = {"saved": list(rows.exclude(name="")), "recent": recent[:HISTORY]}
    queries = {search: Query(**search.query) for each in lists.values() for search in each}
    covers = {search: query.get(Examples).examples[:1] for search, query in queries.items()}
    visible = set(access.visible_ids(user, flatten(covers.values())))
    context = {
        name: [
            (search, str(queries[search]), visible.intersection(covers[search])) for search in each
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


def transcript(request: HttpRequest, pk: int) -> HttpResponse:
    photo = access.photo(access.signed_in(request), pk)
    context = {"photo": photo, "transcript": transcripts.of_photo(photo)}
    return render(request, "search/_transcript.html", context)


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
    keywords = region_labels.offered_keywords(user) if access.is_curator(user) else []
    return render(
        request,
        "search/_regions.html",
        {"photo": photo, "regions": regions.of_photo(photo), "keywords": keywords},
    )
