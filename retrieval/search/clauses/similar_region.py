"""One region of a photo, to find photos with a part like it."""

import json
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from django.contrib.auth.models import User
from django.urls import reverse
from rest_framework import serializers

from gallery import access
from gallery.api.common import Id, In
from retrieval.engine.arrays import Floats
from retrieval.engine.parts import Box, best_parts
from retrieval.engine.ranking.lookups import BestPart
from retrieval.engine.regions.outlines import outline
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Terms
from retrieval.store import parts

LOST = "The region of this search is no longer available."


class RegionIn(In):
    photo = Id()
    region = serializers.IntegerField(
        min_value=1, max_value=255, help_text="Its number in `photos/{id}/regions/`."
    )


@dataclass(frozen=True)
class SimilarRegion(Clause):
    similar_region: dict[str, int] | None = None

    api_fields = {"similar_region": RegionIn(required=False)}

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        chosen = given["similar_region"]
        regions = parts.region_maps([access.photo(user, chosen["photo"]).pk])
        if not any(chosen["region"] <= each.max() for each in regions.values()):
            raise fields.refusal("similar_region", "The photo has no such region.")
        return cls(**given)

    def chips(self, user: User) -> list[Chip]:
        assert self.similar_region
        picture = reverse("api:photo-thumbnail", args=[self.similar_region["photo"]])
        value = json.dumps(self.similar_region)
        return [Chip("Like a region of this", "similar_region", value, picture)]

    def summary(self) -> list[str]:
        return ["like a region"]

    def extends(self, earlier: Self) -> bool:
        return earlier.similar_region in (None, self.similar_region)

    def resolve(self, draft: Draft) -> Terms:
        assert self.similar_region
        source = np.array(access.visible_ids(draft.user, [self.similar_region["photo"]]), int)
        vectors, number = parts.vectors(source).rows, self.similar_region["region"]
        if number > len(vectors):
            hidden = {"similar_region": None}
            return Terms(mask_if_alone=draft.nothing(), notices=[LOST], visible=hidden)
        return Terms(
            mask=~draft.snapshot.of(source),
            cues=[BestPart(vectors[number - 1], parts.vectors, draft.scope.space)],
            marks=partial(_best_regions, vectors[number - 1]),
        )


def _best_regions(wanted: Floats, photo_ids: list[int]) -> dict[int, Mark]:
    best = dict(
        zip(photo_ids, best_parts(parts.vectors(np.array(photo_ids, int)), wanted), strict=True)
    )
    marks = {}
    for pk, regions in parts.region_maps(photo_ids).items():
        if (place := best[pk]) is not None and (inside := regions == place + 1).any():
            marks[pk] = Mark(outline=outline(inside), where=Box.around(inside))
    return marks
