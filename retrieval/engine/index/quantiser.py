"""Four-bit product codes of whole signatures, and the tables that score them for any probe.

One code covers every component, so a single scan finds the best weighted sum. The best of each
component alone would miss photos that are good at all and best at none.
"""

from collections.abc import Mapping

import faiss
import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.recipe import Recipe
from retrieval.engine.signature import Vectors
from retrieval.engine.space import Space

CENTROIDS = 16
AXES_PER_GROUP = 4
# Four-bit groups per component: more for the embeddings that weigh most. A code is as long
# whatever the model.
GROUPS = {
    name: 2 * round(160 * component.weight)
    if callable(component.size)
    else min(32, component.size // 2 * 2)
    for name, component in COMPONENTS.items()
}
GROUP_COUNT = sum(GROUPS.values())
CODE_BYTES = GROUP_COUNT // 2


class Quantiser:
    def __init__(self, recipe: Recipe, arrays: Mapping[str, Floats]) -> None:
        self.arrays = arrays
        self.space = Space(recipe, arrays["mean"], arrays["scale"])
        self.codec = faiss.ProductQuantizer(GROUP_COUNT * AXES_PER_GROUP, GROUP_COUNT, 4)
        faiss.copy_array_to_vector(arrays["centroids"].ravel(), self.codec.centroids)

    @classmethod
    def train(cls, sample: Vectors) -> "Quantiser":
        """Principal axes are dealt to the groups in turn, so that each has a like variance."""
        space = Space.fit(sample)
        values = space.linear(sample)
        arrays = {"mean": space.mean, "scale": space.scale}
        for name, span in sample.recipe.slices.items():
            axes = np.linalg.eigh(values[:, span].T @ values[:, span])[1][:, ::-1]
            axes = np.pad(axes, ((0, 0), (0, GROUPS[name] * AXES_PER_GROUP)))
            dealt = np.arange(GROUPS[name] * AXES_PER_GROUP).reshape(AXES_PER_GROUP, -1).T.ravel()
            arrays[name] = np.ascontiguousarray(axes[:, dealt])
        codec = faiss.ProductQuantizer(GROUP_COUNT * AXES_PER_GROUP, GROUP_COUNT, 4)
        codec.cp.min_points_per_centroid = 1
        codec.train(_rotate(sample.recipe, arrays, values))
        centroids = faiss.vector_to_array(codec.centroids)
        return cls(
            sample.recipe, {**arrays, "centroids": centroids.reshape(GROUP_COUNT, CENTROIDS, -1)}
        )

    def encode(self, vectors: Vectors) -> NDArray[np.uint8]:
        """(photos, CODE_BYTES)."""
        return np.asarray(
            self.codec.compute_codes(
                _rotate(self.space.recipe, self.arrays, self.space.linear(vectors))
            )
        )

    def table(self, probe: Probe) -> Floats:
        """(GROUP_COUNT, CENTROIDS): what each group's code adds to the score of a `probe` in
        `space`.
        """
        pull = _rotate(self.space.recipe, self.arrays, probe.pull[None]).reshape(
            GROUP_COUNT, AXES_PER_GROUP, 1
        )
        stiffness = np.repeat(probe.stiffness, list(GROUPS.values()))
        centroids = self.arrays["centroids"]
        return np.asarray(
            (centroids @ pull)[..., 0] - stiffness[:, None] * (centroids**2).sum(axis=2) / 2
        )


def _rotate(recipe: Recipe, axes: Mapping[str, Floats], values: Floats) -> Floats:
    rotated = [
        values[:, span].astype(np.float32, copy=False) @ axes[name]
        for name, span in recipe.slices.items()
    ]
    return np.concatenate(rotated, axis=1)
