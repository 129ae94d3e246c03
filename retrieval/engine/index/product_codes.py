"""Four-bit product codes: a vector is cut into groups, and each names one of 16 centroids."""

from typing import Any

import faiss
import numpy as np

from retrieval.engine.arrays import Floats

CENTROIDS = 16
AXES_PER_GROUP = 4


def dealt_axes(values: Floats, groups: int) -> Floats:
    """Principal axes, dealt to the groups in turn so that each has a like variance."""
    axes = np.linalg.eigh(values.T @ values)[1][:, ::-1]
    axes = np.pad(axes, ((0, 0), (0, groups * AXES_PER_GROUP)))
    dealt = np.arange(groups * AXES_PER_GROUP).reshape(AXES_PER_GROUP, -1).T.ravel()
    return np.ascontiguousarray(axes[:, dealt])


def centroids(values: Floats) -> Floats:
    """(groups, CENTROIDS, AXES_PER_GROUP)."""
    trained = faiss.ProductQuantizer(values.shape[1], values.shape[1] // AXES_PER_GROUP, 4)
    trained.cp.min_points_per_centroid = 1
    trained.train(values)
    return np.asarray(faiss.vector_to_array(trained.centroids)).reshape(
        -1, CENTROIDS, AXES_PER_GROUP
    )


def codec(centroids: Floats) -> Any:
    made = faiss.ProductQuantizer(len(centroids) * AXES_PER_GROUP, len(centroids), 4)
    faiss.copy_array_to_vector(centroids.ravel(), made.centroids)
    return made


def table(centroids: Floats, pull: Floats) -> Floats:
    """(groups, CENTROIDS): what each group's code adds to a dot product with `pull`."""
    return np.asarray((centroids @ pull.reshape(-1, AXES_PER_GROUP, 1))[..., 0])
