"""A sample that shows the range of a collection."""

import numpy as np

from retrieval.engine.arrays import Ints
from retrieval.engine.ranking.weights import DEFAULT
from retrieval.engine.space import Points

POOL_PER_PICK = 8


def varied(photos: Points, count: int, seed: int) -> Ints:
    """Each pick is the photo least like any before it. A random pool keeps oddities rare."""
    pool = photos.take(
        np.random.default_rng(seed).permutation(len(photos))[: POOL_PER_PICK * count]
    )
    likeness = np.tensordot(DEFAULT.astype(np.float32), pool.likeness(pool), 1)
    closest, picks = np.full(len(pool), -np.inf), []
    for _ in range(min(count, len(pool))):
        picks.append(row := int(closest.argmin()))
        closest = np.maximum(closest, likeness[row])
        closest[row] = np.inf
    return pool.ids[picks]
