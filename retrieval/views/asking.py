"""The search box, and the form behind it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import redirect

from gallery import access
from gallery import limits as gallery_limits
from gallery.api.parsers import Upload
from gallery.models import Album
from gallery.text import split_list
from retrieval import limits
from retrieval.analysis import regions
from retrieval.api.query import read_query
from retrieval.engine.ranking.methods import DISTANCES, METHODS
from retrieval.search import phrases, searches, vocabulary
from retrieval.search.filters import ORIENTATIONS
from retrieval.search.query import Query
from retrieval.views.forms import page_errors

PALETTE = {
    "Red": "#d62828", "Orange": "#f08019", "Yellow": "#f2d230", "Light green": "#8fbf45",
    "Green": "#2f7d32", "Teal": "#1fa5a0", "Sky blue": "#7db7e8", "Blue": "#2455c3",
    "Purple": "#7b3fa8", "Pink": "#ee82b4", "Brown": "#74492a", "Sand": "#d9bf94",
    "White": "#f5f5f5", "Grey": "#8c8c8c", "Black": "#151515",
}  # fmt: skip


@dataclass(frozen=True)
class Chip:
    """One part of the query, and the form field to clear in order to drop it."""

    field: str
    value: object
    text: str


def ask(request: HttpRequest) -> HttpResponse:
    """Takes the API's fields, and `q` for what was typed. GET makes a search a plain link."""
    user = access.signed_in(request)
    form = (request.POST if request.method == "POST" else request.GET).copy()
    earlier = form.pop("refines", [""])[0]
    _read_box(form)
    if tags := form.pop("tag_list", [""])[0]:
        form.setlist("tags", split_list(tags[: limits.CONDITIONS * 2 * gallery_limits.NAME_LENGTH]))
    if image := request.FILES.get("image"):
        form["image"] = Upload(image.name or "", image.file)  # type: ignore[assignment, arg-type]
    with page_errors():
        query = read_query(user, form)
    refined = searches.owned(user).filter(pk=earlier).first() if earlier.isdecimal() else None
    url = searches.create(user, query, refined).get_absolute_url()
    return (
        JsonResponse({"url": url})
        if request.headers.get("Accept") == "application/json"
        else redirect(url)
    )


def _read_box(form: QueryDict) -> None:
    typed = form.pop("q", [""])[0][: 2 * limits.TEXT_LENGTH]
    # "sky + water" is about regions. "sky" or "sky and water" alone are ordinary words.
    with suppress(ValidationError):
        found = phrases.region_conditions(typed, regions.searchable_keywords())
        if any(each.absent or each.area or each.place for each in found) or (
            "+" in typed and found
        ):
            form.appendlist("regions", typed)
            return
    if typed:
        form["text"], form["exclude_text"] = phrases.split_negatives(typed)


def form_context(user: User, query: Query) -> dict[str, Any]:
    albums = list(access.albums(user).order_by("name"))
    return {
        "query": query,
        "typed": phrases.join_negatives(query.text, query.exclude_text),
        "as_json": {
            name: json.dumps(value) if (value := getattr(query, name)) else ""
            for name in ("weights", "sketch", "similar_region")
        },
        "chips": _chips(query, albums),
        "scopes": albums,
        "categories": vocabulary.categories(),
        "keywords": regions.searchable_keywords(),
        "palette": PALETTE
        | {colour: colour for colour in query.colours if colour not in PALETTE.values()},
        "orientations": ORIENTATIONS,
        "methods": METHODS,
        "distances": DISTANCES,
    }


def _chips(query: Query, albums: list[Album]) -> list[Chip]:
    names = {colour: name for name, colour in PALETTE.items()}
    single = {
        "category": f"Category: {query.category}",
        "sketch": "Sketch",
        "taken_after": f"From {query.taken_after}",
        "taken_before": f"Until {query.taken_before}",
        "camera": f"Camera: {query.camera}",
        "orientation": query.orientation.capitalize(),
        "min_megapixels": f"At least {query.min_megapixels or 0:g} MP",
        "max_megapixels": f"At most {query.max_megapixels or 0:g} MP",
        "method": METHODS[query.method].label if query.method else "",
        "distance": DISTANCES.get(query.distance, ""),
    }
    return [
        *(Chip(name, "", text) for name, text in single.items() if getattr(query, name)),
        *(Chip("regions", condition, f"Region: {condition}") for condition in query.regions),
        *(Chip("colours", colour, names.get(colour, colour)) for colour in query.colours),
        *(Chip("tag_list", tag, f"Tag: {tag}") for tag in query.tags),
        *(
            Chip("albums", album.pk, f"In {album.name}")
            for album in albums
            if album.pk in query.albums
        ),
    ]
