"""A search's page, and the part of it that thumbs and scrolling fetch."""

import json
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control

from gallery import access
from gallery.models import Photo
from gallery.views.grids import number
from retrieval.api.searches import ChangeIn, FeedbackIn
from retrieval.engine.components import COMPONENTS
from retrieval.engine.ranking.ranker import Hit
from retrieval.engine.ranking.weights import PRESETS
from retrieval.engine.regions.segmentation import SIDE
from retrieval.models import Search
from retrieval.search import history
from retrieval.search.clauses import CLAUSES
from retrieval.search.draft import Mark
from retrieval.search.results import Page, Results
from retrieval.views.asking import form_context
from retrieval.views.forms import page_errors

PAGE, WORTH_JUDGING = 50, 20
STRATEGY_LABELS = {"default": "Default", "mars": "MARS", "rocchio": "Rocchio"}
CAUSES = {name: component.label for name, component in COMPONENTS.items()} | {
    name: label for clause in CLAUSES for name, label in clause.causes.items()
}


@dataclass(frozen=True)
class Tile:
    photo: Photo
    hit: Hit
    mark: Mark
    after_divider: bool

    @property
    def why(self) -> str:
        return json.dumps(
            {CAUSES[name]: round(value, 4) for name, value in self.hit.components.items()}
        )

    @property
    def outline_scale(self) -> str:
        return f"scale({self.photo.width / SIDE} {self.photo.height / SIDE})"


# Or Back would show the page as it was before its thumbs.
@cache_control(private=True, no_store=True)
def page(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    search = history.get(user, pk)
    found = history.results(user, search)
    context = _results(request, search, found) | form_context(user, found.visible_query())
    context |= {
        "components": [
            (component, found.weights[name], name in found.query.ranking.weights)
            for name, component in COMPONENTS.items()
        ],
        "presets": PRESETS,
        "strategies": STRATEGY_LABELS,
        "targets": access.albums(user, "edit").order_by("name"),
    }
    return render(request, "search/page.html", context)


def fragment(request: HttpRequest, pk: int) -> HttpResponse:
    """POST first applies `feedback` or `change`, each JSON as in the API, to save a round trip."""
    user = access.signed_in(request)
    search = history.get(user, pk)
    with page_errors():
        if "feedback" in request.POST:
            history.give_thumbs(user, search, **FeedbackIn.read(_json(request, "feedback")))
        if "change" in request.POST:
            history.change(search, **ChangeIn.read(_json(request, "change")))
    context = _results(request, search, history.results(user, search))
    return render(
        request, "search/_tiles.html" if "offset" in request.GET else "search/_update.html", context
    )


def _json(request: HttpRequest, name: str) -> Any:
    try:
        return json.loads(request.POST[name])
    except ValueError as error:
        raise ValidationError(f"“{name}” must be JSON.") from error


def _results(request: HttpRequest, search: Search, found: Results) -> dict[str, Any]:
    offset, teaching = number(request, "offset") or 0, "teach" in request.GET
    shown = (
        Page(found.ranker.worth_judging(WORTH_JUDGING), more=False)
        if teaching
        else found.page(offset, PAGE)
    )
    photos = Photo.objects.only("filename", "title", "width", "height", "sha256").in_bulk(
        [hit.photo for hit in shown.hits]
    )
    marks = found.marks(shown.hits)
    divided, tiles = teaching or "divided" in request.GET, []
    for hit in shown.hits:
        if hit.photo in photos:
            tiles.append(Tile(photos[hit.photo], hit, marks[hit.photo], not (hit.good or divided)))
            divided |= not hit.good
    return {
        "search": search,
        "tiles": tiles,
        "offset": offset,
        "teaching": teaching,
        "next": f"?offset={offset + PAGE}{'&divided' * divided}" if shown.more else "",
        "notices": found.notices,
        "has_candidates": bool(found.ranker.count),
        "is_narrowed": bool(found.query.clauses or found.thumbs),
        "thumbs": list(found.thumbs.items())[::-1],
        "state": json.dumps({"weights": found.weights, "pinned": found.query.ranking.weights}),
    }
