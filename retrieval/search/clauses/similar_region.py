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
from retrieval.engine.parts import Box
from retrieval.engine.ranking.best_part import BestPart, LikePart
from retrieval.engine.regions import tokens
from retrieval.engine.regions.outlines import outline
from retrieval.engine.regions.segmentation import region_masks
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Terms
from retrieval.search.example_signatures import part_under
from retrieval.store.regions import region_maps

LOST = "The region of this search is no longer available."
NO_MODEL = "The model is not ready yet, so regions cannot be compared."
PART_SHARE = 2 / 3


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
        regions = region_maps([access.photo(user, chosen["photo"]).pk])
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
        source = access.visible_ids(draft.user, [self.similar_region["photo"]])
        regions = next(iter(region_maps(source).values()), None)
        if regions is None or not (inside := regions == self.similar_region["region"]).any():
            hidden = {"similar_region": None}
            return Terms(mask_if_alone=draft.nothing(), notices=[LOST], visible=hidden)
        side = draft.scope.space.profile.sizes.parts_side
        if not (wanted := part_under(source[0], tokens.cover(inside, side).ravel())).any():
            return Terms(mask_if_alone=draft.nothing(), notices=[NO_MODEL])
        cue = LikePart(wanted, draft.scope, PART_SHARE)
        return Terms(
            mask=~draft.snapshot.of(source), cues=[cue], marks=partial(_best_regions, cue.best_part)
        )


def _best_regions(best_part: BestPart, photo_ids: list[int]) -> dict[int, Mark]:
    """The region that has the most of where each photo matches."""
    cells, marks = best_part.cells(np.array(photo_ids, int)), {}
    for pk, regions in region_maps(cells).items():
        if len(masks := region_masks(regions)):
            covered = (tokens.cover(masks, len(cells[pk])) * cells[pk]).sum(axis=(1, 2))
            inside = masks[covered.argmax()]
            marks[pk] = Mark(outline=outline(inside), where=Box.around(inside))
    return marks
