"""Everything asked for, as one cue, and what the thumbs said."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue, combine
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.space import Points


class AllOf(Cue):
    """The mean of the cues that attract, less those that repel."""

    def __init__(self, cues: Sequence[Cue]) -> None:
        self.cues = cues
        self.factor = 1 / max(1, sum(cue.attracts for cue in cues))

    def study(self, candidates: Points) -> None:
        for cue in self.cues:
            cue.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        return combine((self.factor, cue.contributions(photos)) for cue in self.cues)

    def probe(self) -> Probe:
        return sum((cue.probe() for cue in self.cues), Probe()) * self.factor

    def shortlist(self, allowed: Mask, count: int) -> Ints | None:
        found = (cue.shortlist(allowed, count) for cue in self.cues)
        return next((ids for ids in found if ids is not None), None)

    def matches(self, photos: Points) -> Mask:
        verdicts = [super().matches(photos), *(cue.matches(photos) for cue in self.cues)]
        return np.asarray(np.all(verdicts, axis=0))


@dataclass(frozen=True)
class Evidence:
    """What a feedback strategy learns from."""

    query: Cue
    pins: Pins
    examples: Points
    judged: Points  # oldest first
    relevant: Mask  # per judged photo
    background: Points  # a sample of the unjudged photos in scope
