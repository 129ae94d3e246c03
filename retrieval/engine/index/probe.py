"""A query reduced to the one form that an index has to answer."""

from dataclasses import dataclass, field

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.features import COMPONENTS, LEARNT, SIZE, SIZES
from retrieval.engine.space import Points

# An index cannot bring learnt vectors to length 1 around the scope's own mean. At the cosine of a
# close match, this stiffness cancels the effect of their length instead.
CLOSE_COSINE = 0.8


@dataclass(frozen=True)
class Probe:
    """Scores u, a vector of `Space.linear`, as pull · u less half of stiffness x |u|².

    There is one stiffness per component. Probes add up as the scores they stand for do.
    """

    pull: Floats = field(default_factory=lambda: np.zeros(SIZE))
    stiffness: Floats = field(default_factory=lambda: np.zeros(len(COMPONENTS)))

    @classmethod
    def towards(cls, points: Points, strengths: Floats) -> "Probe":
        """Closeness to `points`, weighted by `strengths` (components, points)."""
        pull = np.einsum("ij,ji->i", np.repeat(strengths, SIZES, axis=0), points.values)
        reach = np.sqrt(np.add.reduceat(pull**2, SIZES.cumsum() - SIZES))
        return cls(pull, np.where(LEARNT, CLOSE_COSINE * reach, strengths.sum(axis=1).clip(0)))

    def __add__(self, other: "Probe") -> "Probe":
        return Probe(self.pull + other.pull, self.stiffness + other.stiffness)

    def __mul__(self, factor: float) -> "Probe":
        return Probe(self.pull * factor, self.stiffness * factor)

    def score(self, linear: Floats) -> Floats:
        stiffness = np.repeat(self.stiffness / 2, SIZES).astype(np.float32)
        return np.asarray(linear @ self.pull.astype(np.float32) - linear**2 @ stiffness)
