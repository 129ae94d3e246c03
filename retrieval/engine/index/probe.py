"""A query reduced to the one form that an index has to answer."""

from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.components import COMPONENTS, LEARNT
from retrieval.engine.parts import Parts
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

    pull: Floats
    stiffness: Floats
    # Also adds how far a photo's best part lies beyond its whole, along this raw direction.
    part: Floats | None = None

    @classmethod
    def indifferent(cls, space: Space) -> "Probe":
        return cls(np.zeros(space.recipe.size), np.zeros(len(COMPONENTS)))

    @classmethod
    def along(cls, space: Space, component: str, direction: Floats) -> "Probe":
        """The dot product of one component's comparable values with `direction`."""
        probe = cls.indifferent(space)
        probe.pull[space.recipe.slices[component]] = direction / space.scale_of(component)
        return probe

    @classmethod
    def towards(cls, points: Points, strengths: Floats) -> "Probe":
        """Closeness to `points`, weighted by `strengths` (components, points)."""
        recipe = points.vectors.recipe
        pull = np.einsum("ij,ji->i", np.repeat(strengths, recipe.sizes, axis=0), points.values)
        reach = np.sqrt(np.add.reduceat(pull**2, recipe.starts))
        return cls(pull, np.where(LEARNT, CLOSE_COSINE * reach, strengths.sum(axis=1).clip(0)))

    def __add__(self, other: "Probe") -> "Probe":
        parts = [each.part for each in (self, other) if each.part is not None]
        part = np.sum(parts, axis=0) if parts else None
        return Probe(self.pull + other.pull, self.stiffness + other.stiffness, part)

    def __mul__(self, factor: float) -> "Probe":
        part = self.part * factor if self.part is not None and factor else None
        return Probe(self.pull * factor, self.stiffness * factor, part)

    def moved(self, source: Space, target: Space) -> "Probe":
        """The probe that orders photos in `target` as this one does in `source`."""
        recipe = source.recipe
        stretch, shift = source.scale / target.scale, (target.mean - source.mean) * source.scale
        pull = (self.pull - np.repeat(self.stiffness, recipe.sizes) * shift) * stretch
        mean_squares = np.add.reduceat(stretch**2, recipe.starts) / recipe.sizes
        return Probe(pull, self.stiffness * mean_squares, self.part)

    def score(self, vectors: Vectors, space: Space) -> Floats:
        """Without what parts add."""
        scores = np.zeros(len(vectors), np.float32)
        for name, stiffness in zip(COMPONENTS, self.stiffness.tolist(), strict=True):
            pull = self.pull[space.recipe.slices[name]]
            if stiffness or pull.any():
                values = space.linear_of(vectors, name)
                scores += values @ pull.astype(np.float32)
                scores -= stiffness / 2 * np.einsum("ij,ij->i", values, values)
        return scores

    def beyond(self, vectors: Vectors, parts: Parts) -> Floats:
        """What parts add. A photo that lacks them gets the mean of the others."""
        if self.part is None or not parts.present.any():
            return np.zeros(len(vectors))
        whole = vectors.semantic - parts.profile.typical_part.mean
        beyond = parts.along(self.part).max(axis=1) - whole @ self.part
        return np.asarray(np.where(parts.present, beyond, beyond[parts.present].mean()))
