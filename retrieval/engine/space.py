"""Puts raw vectors where they can be compared, using only the photos in scope."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.components import COMPONENTS, LEARNT
from retrieval.engine.encoder_profiles.profile import Profile
from retrieval.engine.recipe import Recipe
from retrieval.engine.signature import Vectors, unpack

# Typical photos count as this many of the collection's own, which steadies an album of three.
PRIOR_PHOTOS = 10
# For a new component with no shipped statistics: so small that the collection's own soon win.
UNMEASURED_VARIANCE = 1e-4


def comparable(vectors: Vectors, name: str) -> Floats:
    """One component in single precision, as square roots if it is a histogram."""
    values = vectors.raw(name)
    return np.sqrt(values, out=values) if COMPONENTS[name].rooted else values


@dataclass(frozen=True)
class Points:
    """Per component, centred, and about 1 long: exactly 1 if learnt, and 0 if absent."""

    vectors: Vectors
    values: Floats  # (photos, recipe.size)
    lengths: Floats  # (components, photos), squared; 1 if absent, so that it is like nothing

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def ids(self) -> Ints:
        return self.vectors.ids

    def take(self, rows: Ints | Mask | slice) -> "Points":
        return Points(self.vectors.take(rows), self.values[rows], self.lengths[:, rows])

    @classmethod
    def join(cls, *parts: "Points") -> "Points":
        return cls(
            Vectors.join([part.vectors for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.lengths for part in parts], axis=1),
        )

    def closeness(self, others: "Points") -> Floats:
        """(components, self, others): 1 less half the squared distance, so the cosine if learnt."""
        result = np.empty((len(COMPONENTS), len(self), len(others)), np.float32)
        for plane, part in zip(result, self.vectors.recipe.slices.values(), strict=True):
            np.matmul(self.values[:, part], others.values[:, part].T, out=plane)
        result[~LEARNT] += 1 - (self.lengths[~LEARNT, :, None] + others.lengths[~LEARNT, None]) / 2
        return result

    def likeness(self, others: "Points") -> Floats:
        """As `closeness`, but bounded, so that one odd histogram cannot outweigh the rest."""
        result = self.closeness(others)
        result[~LEARNT] = np.exp(result[~LEARNT] - 1)
        return result


@dataclass(frozen=True)
class Space:
    recipe: Recipe
    mean: Floats  # (recipe.size,)
    scale: Floats  # likewise: brings each component's mean squared length to 1

    @classmethod
    def fit(cls, sample: Vectors) -> "Space":
        recipe = sample.recipe
        mean, scale = np.empty((2, recipe.size), np.float32)
        for name, span in recipe.slices.items():
            own = comparable(sample, name)[sample.has(name)]
            size, count = own.shape[1], len(own) + PRIOR_PHOTOS
            unmeasured = np.array([np.zeros(size), np.full(size, UNMEASURED_VARIANCE)])
            usual_mean, usual_variance = recipe.profile.typical.get(name, unmeasured)
            centre = (own.sum(axis=0) + PRIOR_PHOTOS * usual_mean) / count
            variance = (((own - centre) ** 2).sum(axis=0) + PRIOR_PHOTOS * usual_variance) / count
            spread = variance * size if COMPONENTS[name].standardised else variance.sum()
            mean[span], scale[span] = centre, spread**-0.5
        return cls(recipe, mean, scale)

    @property
    def profile(self) -> Profile:
        return self.recipe.profile

    def mean_of(self, component: str) -> Floats:
        return self.mean[self.recipe.slices[component]]

    def scale_of(self, component: str) -> Floats:
        return self.scale[self.recipe.slices[component]]

    def linear(self, vectors: Vectors) -> Floats:
        """Centred and scaled, but not yet brought to length 1."""
        return np.concatenate([self.linear_of(vectors, name) for name in COMPONENTS], axis=1)

    def linear_of(self, vectors: Vectors, name: str) -> Floats:
        values = comparable(vectors, name)
        values -= self.mean_of(name)
        values *= self.scale_of(name)
        values[~vectors.has(name)] = 0
        return values

    def place(self, vectors: Vectors) -> Points:
        values = np.empty((len(vectors), self.recipe.size), np.float32)
        lengths = np.ones((len(COMPONENTS), len(vectors)), np.float32)
        for row, (name, component) in enumerate(COMPONENTS.items()):
            part = self.linear_of(vectors, name)
            squares = np.einsum("ij,ij->i", part, part)
            if component.learnt:
                part *= 1 / np.sqrt(np.maximum(squares, 1e-12))[:, None]
            else:
                lengths[row] = np.where(vectors.has(name), squares, 1)
            values[:, self.recipe.slices[name]] = part
        return Points(vectors, values, lengths)


@lru_cache(maxsize=4)
def typical_space(recipe: Recipe) -> Space:
    """The same for every collection, so a likeness in it means the same everywhere."""
    return Space.fit(unpack(recipe, []))
