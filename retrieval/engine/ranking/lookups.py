"""Cues that read more of each candidate than its vector."""

from collections.abc import Callable, Sequence

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask, Ragged
from retrieval.engine.components import SLICES
from retrieval.engine.components.regions import word_strengths
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.regions import tokens
from retrieval.engine.space import Points, Space

# One stored value for each photo id, in order.
Fetch = Callable[[Ints], Sequence[bytes]]


class Known(Cue):
    """Scores that were worked out earlier, such as a classifier's."""

    loosely_probed = True

    def __init__(
        self, name: str, scores: Callable[[Ints], Floats], probe: Probe, least: float = 0
    ) -> None:
        self.name, self.scores, self.least, self._probe = name, scores, least, probe

    def contributions(self, photos: Points) -> Contributions:
        return {self.name: self.scores(photos.ids)}

    def probe(self) -> Probe:
        return self._probe

    def matches(self, photos: Points) -> Mask:
        return self.scores(photos.ids) >= self.least


class SimilarRegion(Cue):
    """Photos by the cosine of their region most like the given one."""

    LEAST_COSINE = 0.55
    loosely_probed = True

    def __init__(self, region: Floats, fetch: Fetch, space: Space) -> None:
        self.region, self.fetch, self.space = region, fetch, space

    def contributions(self, photos: Points) -> Contributions:
        regions = Ragged.from_halves(self.fetch(photos.ids), tokens.SIZE)
        return {"regions": regions.reduce(np.maximum, regions.rows @ self.region, 0)}

    def closest(self, ids: Ints) -> dict[int, int]:
        """Per photo that has regions, the number of the one that gave it its score."""
        each = zip(
            ids.tolist(), Ragged.from_halves(self.fetch(ids), tokens.SIZE).split(), strict=True
        )
        return {photo: int((rows @ self.region).argmax()) + 1 for photo, rows in each if len(rows)}

    def probe(self) -> Probe:
        probe, part = Probe(), SLICES["regions"]
        strengths = word_strengths(self.region[None]) ** 2
        probe.pull[part] = strengths / (strengths.sum() or 1) / self.space.scale[part]
        return probe

    def matches(self, photos: Points) -> Mask:
        return self.contributions(photos)["regions"] >= self.LEAST_COSINE
