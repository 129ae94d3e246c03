"""Search by words, and away from words, through the text tower."""

import numpy as np

from retrieval.engine import typical
from retrieval.engine.arrays import Floats, Mask
from retrieval.engine.components import SLICES
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points, Space

SEMANTIC = SLICES["semantic"]
# How far a perfect match's cosine lies above an unrelated photo's.
COSINE_RANGE = 0.1
# Some photos are a little like every text. Taking part of the typical text away lowers them.
TYPICAL_SHARE = 0.3
# Nothing matches unless the best cosine reaches the first figure. Then a match has at least the
# second, and is within the third of the best.
LEAST_BEST = 0.095
LEAST_COSINE = 0.08
BEHIND_BEST = 0.045


class Words(Cue):
    def __init__(self, text: Floats, space: Space) -> None:
        self.text, self.space = text, space
        self.direction = (text - TYPICAL_SHARE * typical.text()) / COSINE_RANGE
        self.best = 0.0

    def study(self, candidates: Points) -> None:
        self.best = self.cosines(candidates).max(initial=0)

    def contributions(self, photos: Points) -> Contributions:
        usual = self.space.mean[SEMANTIC] @ self.direction
        scores = photos.vectors.semantic @ self.direction - usual
        return {"semantic": scores * photos.vectors.has("semantic")}

    def probe(self) -> Probe:
        probe = Probe()
        probe.pull[SEMANTIC] = self.direction / self.space.scale[SEMANTIC]
        return probe

    def matches(self, photos: Points) -> Mask:
        close = self.cosines(photos) >= max(LEAST_COSINE, self.best - BEHIND_BEST)
        return close & (self.best >= LEAST_BEST)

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
        return self.words.cosines(photos) < LEAST_BEST
