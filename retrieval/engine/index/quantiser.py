"""Four-bit product codes of whole signatures, and the tables that score them for any probe.

One code covers every component, so a single scan finds the best weighted sum. The best of each
component alone would miss photos that are good at all and best at none.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index import product_codes
from retrieval.engine.index.part_codes import CODED_PARTS, PART_BYTES, PartCodes
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import Parts
from retrieval.engine.recipe import Recipe
from retrieval.engine.signature import Vectors
from retrieval.engine.space import Space

# Four-bit groups per component: more for the embeddings that weigh most. A code is as long
# whatever the model.
GROUPS = {
    name: 2 * round(160 * component.weight)
    if callable(component.size)
    else min(32, component.size // 2 * 2)
    for name, component in COMPONENTS.items()
}
GROUP_COUNT = sum(GROUPS.values())
WHOLE_BYTES = GROUP_COUNT // 2
CODE_BYTES = WHOLE_BYTES + CODED_PARTS * PART_BYTES


class Quantiser:
    def __init__(self, recipe: Recipe, arrays: Mapping[str, Floats]) -> None:
        self.arrays = arrays
        self.space = Space(recipe, arrays["mean"], arrays["scale"])
        self.codec = product_codes.codec(arrays["centroids"])
        self.parts = PartCodes(arrays)

    @classmethod
    def train(cls, sample: Vectors, parts: Parts) -> "Quantiser":
        """`parts` are those of the first photos of the sample."""
        recipe, space = sample.recipe, Space.fit(sample)
        values = space.linear(sample)
        arrays = {"mean": space.mean, "scale": space.scale}
        for name, span in recipe.slices.items():
            arrays[name] = product_codes.dealt_axes(values[:, span], GROUPS[name])
        arrays["centroids"] = product_codes.centroids(_rotate(recipe, arrays, values))
        arrays |= PartCodes.train(recipe.profile, sample.take(slice(len(parts))), parts)
        return cls(recipe, arrays)

    def encode(self, vectors: Vectors, parts: Parts) -> NDArray[np.uint8]:
        """(photos, CODE_BYTES): the whole's code, and then its parts'."""
        rotated = _rotate(self.space.recipe, self.arrays, self.space.linear(vectors))
        return np.hstack([self.codec.compute_codes(rotated), self.parts.encode(vectors, parts)])

    def table(self, probe: Probe) -> Floats:
        """What each group's code adds to the score of a `probe` in `space`."""
        centroids = self.arrays["centroids"]
        pull = _rotate(self.space.recipe, self.arrays, probe.pull[None])
        stiffness = np.repeat(probe.stiffness, list(GROUPS.values()))
        squares = (centroids**2).sum(axis=2)
        return np.asarray(product_codes.table(centroids, pull) - stiffness[:, None] * squares / 2)


def _rotate(recipe: Recipe, axes: Mapping[str, Floats], values: Floats) -> Floats:
    rotated = [
        values[:, span].astype(np.float32, copy=False) @ axes[name]
        for name, span in recipe.slices.items()
    ]
    return np.concatenate(rotated, axis=1)
