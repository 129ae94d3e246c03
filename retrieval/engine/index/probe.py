"""A query reduced to the one form that an index has to answer."""

from dataclasses import dataclass, field

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.components import COMPONENTS, LEARNT, SIZE, SIZES, SLICES
from retrieval.engine.signature import Vectors
from retrieval.engine.space import Points, Space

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

    def moved(self, source: Space, target: Space) -> "Probe":
        """The probe that orders photos in `target` as this one does in `source`."""
        stretch, shift = source.scale / target.scale, (target.mean - source.mean) * source.scale
        pull = (self.pull - np.repeat(self.stiffness, SIZES) * shift) * stretch
        return Probe(
            pull, self.stiffness * np.add.reduceat(stretch**2, SIZES.cumsum() - SIZES) / SIZES
        )

    def score(self, vectors: Vectors, space: Space) -> Floats:
        scores = np.zeros(len(vectors), np.float32)
        for (name, part), stiffness in zip(SLICES.items(), self.stiffness.tolist(), strict=True):
            if stiffness or self.pull[part].any():
                values = space.linear_part(vectors, name)
                scores += values @ self.pull[part].astype(np.float32)
                scores -= stiffness / 2 * np.einsum("ij,ij->i", values, values)
        return scores
