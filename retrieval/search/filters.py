"""The parts of a query that rule photos in or out."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import partial
from typing import Any

from django.db.models import F, QuerySet

from gallery.models import Category, Label, Photo, Tag
from gallery.text import fold
from retrieval.engine.arrays import Mask
from retrieval.models import Prediction, RegionKeyword
from retrieval.search.phrases import PLACES, RegionCondition, region_conditions
from retrieval.search.query import Query
from retrieval.store.snapshots import Snapshot

ORIENTATIONS = {
    "landscape": {"width__gt": F("height")},
    "portrait": {"width__lt": F("height")},
    "square": {"width": F("height")},
}


def conditions(query: Query) -> list[RegionCondition]:
    return [condition for typed in query.regions for condition in region_conditions(typed)]


def masks(snapshot: Snapshot, query: Query) -> Iterator[Mask]:
    for lookup in _photo_lookups(query):
        yield snapshot.mask(("photos", repr(lookup)), partial(_photos, lookup), "pk")
    for tag in map(fold, query.tags):
        yield snapshot.mask(("tag", tag), partial(Tag.objects.filter, folded=tag))
    for condition in conditions(query):
        rows = partial(
            RegionKeyword.objects.filter,
            keyword=condition.keyword,
            area__gte=condition.area,
            **PLACES.get(condition.place, {}),
        )
        present = snapshot.mask(
            ("region", condition.keyword, condition.area, condition.place), rows
        )
        yield ~present if condition.absent else present


def labelled(snapshot: Snapshot, category: Category, belongs: bool) -> Mask:
    rows = partial(Label.objects.filter, category=category, belongs=belongs)
    return snapshot.mask(("labelled", category.pk, belongs), rows)


def predicted(snapshot: Snapshot, category: Category) -> Mask:
    return snapshot.mask(
        ("predicted", category.pk), partial(Prediction.objects.filter, category=category)
    )


def _photos(lookup: dict[str, Any]) -> QuerySet[Photo]:
    return Photo.objects.alias(megapixels=F("width") * 1e-6 * F("height")).filter(**lookup)


def _photo_lookups(query: Query) -> Iterator[dict[str, Any]]:
    """Each is answered by one index. Both dates are inclusive."""

    def on(day: str | None, moment: time) -> datetime | None:
        return datetime.combine(date.fromisoformat(day), moment, UTC) if day else None

    lookups: list[dict[str, Any]] = [
        {
            "taken_at__gte": on(query.taken_after, time.min),
            "taken_at__lte": on(query.taken_before, time.max),
        },
        {"megapixels__gte": query.min_megapixels, "megapixels__lte": query.max_megapixels},
        {"camera__icontains": query.camera or None},
        ORIENTATIONS.get(query.orientation, {}),
    ]
    for lookup in lookups:
        if given := {name: value for name, value in lookup.items() if value is not None}:
            yield given
