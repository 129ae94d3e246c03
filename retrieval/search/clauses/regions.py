"""Keywords that a photo's regions must have, or lack, perhaps at a place or over an area."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from rest_framework import serializers

from gallery.batches import among
from retrieval import limits
from retrieval.analysis import regions
from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.ranking.lookups import Known
from retrieval.engine.regions.outlines import outline
from retrieval.models import RegionKeyword
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Terms
from retrieval.search.parsing import Parsing
from retrieval.search.region_conditions import PLACES, QUALIFIER, RegionCondition, region_conditions
from retrieval.store.regions import region_maps


class Conditions(fields.Phrases):
    """Takes conditions as people type them, and gives each alone, in one spelling."""

    def to_internal_value(self, data: Any) -> list[str]:
        typed, keywords = super().to_internal_value(data), regions.searchable_keywords()
        if len(typed) > limits.CONDITIONS:
            return typed  # for the limit to refuse
        try:
            return [str(each) for text in typed for each in region_conditions(text, keywords)]
        except ValidationError as error:
            raise serializers.ValidationError(error.messages) from error


@dataclass(frozen=True)
class Regions(Clause):
    regions: Sequence[str] = ()  # one condition each

    api_fields = {
        "regions": Conditions(
            help_text="All must hold: `sky`, `no building`, `water at the bottom 20%`."
        )
    }
    template = "search/clauses/regions.html"
    kind = "region"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        """Takes all or nothing: "sky + water" is about regions, and "sky and water" just words."""
        if not QUALIFIER.search(typed):
            return typed
        with suppress(ValidationError):
            found = region_conditions(typed, regions.searchable_keywords())
            is_qualified = any(each.absent or each.area or each.place for each in found)
            if is_qualified or ("+" in typed and found):
                parsing.form.appendlist("regions", typed)
                return ""
        return typed

    def chips(self, user: User) -> list[Chip]:
        return [Chip(f"Region: {condition}", "regions", condition) for condition in self.regions]

    def summary(self) -> list[str]:
        return list(self.regions)

    def choices(self, user: User) -> list[str]:
        return regions.searchable_keywords()

    def resolve(self, draft: Draft) -> Terms:
        known = regions.searchable_keywords()
        try:
            conditions = [each for text in self.regions for each in region_conditions(text, known)]
        except ValidationError as error:  # The classifier that knew it is no longer in use.
            return Terms(mask=draft.nothing(), notices=error.messages)
        mask = np.logical_and.reduce([_meeting(draft, each) for each in conditions])
        if not (wanted := {each.keyword for each in conditions if not each.absent}):
            return Terms(mask=mask)
        cues = []
        if not draft.is_led:  # Then the surest and largest regions come first.
            strengths = partial(_strengths, wanted)
            probe = draft.probe_for(draft.allowed & mask, strengths)
            cues.append(Known("regions", strengths, probe))
        return Terms(mask=mask, cues=cues, only_orders=True, marks=partial(_outlines, wanted))


def _meeting(draft: Draft, condition: RegionCondition) -> Mask:
    bounds = {"area__gte": condition.area, **PLACES.get(condition.place, {})}
    rows = partial(RegionKeyword.objects.filter, keyword=condition.keyword, **bounds)
    key = ("region", condition.keyword, condition.area, condition.place)
    present = draft.snapshot.mask(key, rows)
    return ~present if condition.absent else present


def _strengths(keywords: set[str], ids: Ints) -> Floats:
    rows = RegionKeyword.objects.filter(keyword__in=keywords)
    sums = dict.fromkeys(ids.tolist(), 0.0)
    for photo, sure, area in among(rows.values_list("photo", "confidence", "area"), sums, "photo"):
        sums[photo] += sure * area**0.5 / len(keywords)
    return np.fromiter(sums.values(), float)


def _outlines(keywords: set[str], photo_ids: list[int]) -> dict[int, Mark]:
    numbers = defaultdict(list)
    for row in among(RegionKeyword.objects.filter(keyword__in=keywords), photo_ids, "photo"):
        numbers[row.photo_id].append(row.regions)
    return {
        pk: Mark(outline="".join(outline(np.isin(region_map, each)) for each in numbers[pk]))
        for pk, region_map in region_maps(numbers).items()
    }
