"""Cues that look up more of each candidate than its vector."""

from collections.abc import Callable

from retrieval.engine.arrays import Floats, Ints, Mask, Ragged
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import best_cosines
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points, Space


class Known(Cue):
    """Scores that were worked out earlier, such as a classifier's."""

    loosely_probed = True

    def __init__(
        self, name: str, scores: Callable[[Ints], Floats], probe: Probe, least: float = 0
    ) -> None:
        self.name = name
        self.scores = scores
        self.least = least
        self._probe = probe

    def contributions(self, photos: Points) -> Contributions:
        return {self.name: self.scores(photos.ids)}

    def probe(self) -> Probe:
        return self._probe

    def matches(self, photos: Points) -> Mask:
        return self.scores(photos.ids) >= self.least


class BestPart(Cue):
    """Photos by the cosine of their part most like the `wanted` one."""

    loosely_probed = True
    components = ("regions",)

    def __init__(self, wanted: Floats, parts_of: Callable[[Ints], Ragged], space: Space) -> None:
        self.wanted = wanted
        self.parts_of = parts_of
        self.space = space

    def contributions(self, photos: Points) -> Contributions:
        return {"regions": best_cosines(self.parts_of(photos.ids), self.wanted)}

    def probe(self) -> Probe:
        strengths = self.space.profile.codebook.strengths(self.wanted[None]) ** 2
        return Probe.along(self.space, "regions", strengths / (strengths.sum() or 1))

    def matches(self, photos: Points) -> Mask:
        return self.contributions(photos)["regions"] >= self.space.profile.thresholds.part_least
