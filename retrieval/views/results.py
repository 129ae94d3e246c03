"""A search's page, and the part of it that thumbs and scrolling fetch."""

import json
import math
from dataclasses import astuple, dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.gzip import gzip_page

from gallery import access
from gallery.api.common import Ids
from gallery.models import Passage, Photo
from gallery.views.forms import page_errors
from gallery.views.grids import number
from retrieval.api.search_shapes import ChangeIn, FeedbackIn
from retrieval.browsing import groups
from retrieval.engine.components import COMPONENTS
from retrieval.engine.parts import Box
from retrieval.engine.ranking.best_part import PART
from retrieval.engine.ranking.ranker import WHOLE_QUERY, Hit
from retrieval.engine.ranking.weights import PRESETS
from retrieval.engine.regions.segmentation import SIDE
from retrieval.models import Search
from retrieval.search import history
from retrieval.search.clauses import CLAUSES
from retrieval.search.draft import Mark
from retrieval.search.results import Page, Results
from retrieval.views.asking import form_context

PAGE, WORTH_JUDGING, NARROWING = 50, 20, 6
# A match that covers more of its photo than this needs no outline.
MOST_OUTLINED = 0.6
STRATEGY_LABELS = {"default": "Default", "mars": "MARS", "rocchio": "Rocchio"}
CAUSES = (
    {name: component.label for name, component in COMPONENTS.items()}
    | {name: label for clause in CLAUSES for name, label in clause.causes.items()}
    | {WHOLE_QUERY: "Matches every part of the search"}
)


@dataclass(frozen=True)
class Tile:
    photo: Photo
    hit: Hit
    mark: Mark
    after_divider: bool
    is_liked: bool

    @property
    def why(self) -> str:
        return json.dumps(
            {CAUSES[name]: round(value, 4) for name, value in self.hit.components.items()}
        )

    @property
    def reasons(self) -> str:
        return json.dumps([[reason.label, reason.text] for reason in self.mark.reasons])

    @property
    def outline(self) -> str:
        """The matching regions, part or line of text, as an SVG path in the box of a region map."""
        if not (box := self.mark.where) or self.mark.outline or not self._is_worth_pointing_at(box):
            return self.mark.outline
        x, y, width, height = (round(SIDE * share, 2) for share in astuple(box))
        return f"M{x} {y}h{width}v{height}h{-width}z"

    @property
    def where(self) -> str:
        return json.dumps(self.mark.where and vars(self.mark.where))

    def _is_worth_pointing_at(self, box: Box) -> bool:
        """Not in a photo that matches as a whole, unless the box is a line of its text."""
        earned = self.hit.components
        is_text = any(each.label == Passage.Kind.PICTURE.label for each in self.mark.reasons)
        is_whole = not is_text and earned.get("semantic", 0) > earned.get(PART, math.inf)
        return self.hit.good and not is_whole and box.width * box.height < MOST_OUTLINED

    @property
    def outline_scale(self) -> str:
        return f"scale({self.photo.width / SIDE} {self.photo.height / SIDE})"


@gzip_page
def page(request: HttpRequest, pk: int) -> HttpResponse:
    user = access.signed_in(request)
    search = history.get(user, pk)
    found = history.results(user, search)
    context = _results(request, search, found) | form_context(user, found.visible_query())
    context |= {
        "components": [
            (component, context["state"]["weights"][name], name in found.query.ranking.weights)
            for name, component in COMPONENTS.items()
        ],
        "summary": str(found.query),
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


def spread(request: HttpRequest, pk: int) -> HttpResponse:
    """Only what would narrow the search, and the most telling of each kind."""
    user = access.signed_in(request)
    found = groups.spread(history.results(user, history.get(user, pk)))
    narrowing = {
        field: [group for group in each if group.count < found.count][:NARROWING]
        for field, each in found.groups.items()
    }
    return render(request, "search/_spread.html", {"spread": found, "narrowing": narrowing})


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
    photos = Photo.objects.only("filename", "title", "width", "height", "sha256", "stack").in_bulk(
        [hit.photo for hit in shown.hits]
    )
    marks = found.marks(shown.hits)
    divided, tiles = teaching or "divided" in request.GET, []
    for hit in shown.hits:
        if hit.photo in photos:
            first_poor, is_liked = not (hit.good or divided), hit.photo in found.thumbs
            tiles.append(Tile(photos[hit.photo], hit, marks[hit.photo], first_poor, is_liked))
            divided |= not hit.good
    return {
        "search": search,
        "tiles": tiles,
        "photos": photos.values(),
        "offset": offset,
        "teaching": teaching,
        "next": f"?offset={offset + PAGE}{'&divided' * divided}" if shown.more else "",
        "notices": found.notices,
        "obstacles": [] if offset or teaching else _obstacles(found, shown),
        "has_candidates": bool(found.ranker.count),
        "is_narrowed": bool(found.query.clauses or found.thumbs),
        "thumbs": list(found.thumbs.items())[::-1],
        "boxed": found.boxes,
        "state": (state := _state(found)),
        "state_json": json.dumps(state | {"gone": _gone(request, found)}),
    }


def _obstacles(found: Results, first: Page) -> list[tuple[str, str]]:
    """Each one's words, and the fields of the form that hold it."""
    user = found.draft.user
    return [
        (
            ", ".join(chip.text for chip in clause.chips(user)) or clause.as_typed(),
            " ".join({chip.field for chip in clause.chips(user)} or ["q", "plain"]),
        )
        for clause in found.obstacles(first)
    ]


def _state(found: Results) -> dict[str, Any]:
    """What the page's controls show."""
    ranker, ranking = found.ranker, found.query.ranking
    fixed = [
        component.label.lower()
        for component, share in zip(COMPONENTS.values(), ranker.fixed_shares, strict=True)
        if share
    ]
    goes_by = " and ".join(fixed)
    if ranker.is_weighted:
        note = (
            f"These weights compare photos with your examples and thumbs. The rest of the search "
            f"goes by {goes_by}, whatever they are."
            if fixed
            else ""
        )
    else:
        note = f"This search goes by {goes_by} alone. " * bool(fixed)
        note += (
            "Your preset or pins will apply from the first thumb."
            if ranking.weights
            else "Weights count from the first thumb."
        )
    return {
        "weights": found.weights if ranker.is_weighted or fixed else dict.fromkeys(COMPONENTS, 0),
        "pinned": ranking.weights,
        "isWeighted": ranker.is_weighted,
        "note": note,
        "lesson": found.lesson,
        "sort": ranking.sort,
        "strategy": ranking.strategy,
        "thumbs": list(found.thumbs.items()),
        "boxes": {photo: vars(box) for photo, box in found.boxes.items()},
    }


def _gone(request: HttpRequest, found: Results) -> list[int]:
    """Of the photos that a page has `kept`, those that the search no longer allows."""
    if "kept" not in request.POST:
        return []
    with page_errors():
        kept = Ids().run_validation(_json(request, "kept"))
    allowed = found.ranker.plan.allowed
    return [photo for photo in kept if photo >= len(allowed) or not allowed[photo]]
