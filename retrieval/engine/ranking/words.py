"""Search by words, and away from words, through the text tower."""

import numpy as np

from retrieval.engine.arrays import Floats, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points, Space


class Words(Cue):
    def __init__(self, text: Floats, space: Space) -> None:
        self.text = text
        self.space = space
        self.thresholds = space.profile.thresholds
        typical = self.thresholds.words_typical_share * space.profile.typical["text"]
        self.direction = (text - typical) / self.thresholds.words_range
        self.best = 0.0

    def study(self, candidates: Points) -> None:
        self.best = self.cosines(candidates).max(initial=0)

    def contributions(self, photos: Points) -> Contributions:
        usual = self.space.mean_of("semantic") @ self.direction
        scores = photos.vectors.semantic @ self.direction - usual
        return {"semantic": scores * photos.vectors.has("semantic")}

    def probe(self) -> Probe:
        return Probe.along(self.space, "semantic", self.direction)

    def matches(self, photos: Points) -> Mask:
        least = max(self.thresholds.words_least, self.best - self.thresholds.words_behind_best)
        return (self.cosines(photos) >= least) & (self.best >= self.thresholds.words_least_best)

    def cosines(self, photos: Points) -> Floats:
        return np.asarray(photos.vectors.semantic @ self.text)


class CounterWords(Cue):
    """Lowers photos that the words describe; being their opposite earns nothing."""

    attracts = False
    STRENGTH = 1.0

    def __init__(self, text: Floats, space: Space) -> None:
        self.words = Words(text, space)

    def contributions(self, photos: Points) -> Contributions:
        return {"semantic": -self.STRENGTH * self.words.contributions(photos)["semantic"].clip(0)}

    def probe(self) -> Probe:
        return self.words.probe() * (-self.STRENGTH / 2)

    def matches(self, photos: Points) -> Mask:
        return self.words.cosines(photos) < self.words.thresholds.words_least_best
