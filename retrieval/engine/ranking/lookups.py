"""A cue whose scores are looked up."""

from collections.abc import Callable

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points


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
