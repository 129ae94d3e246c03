"""Describes regions by the encoder's patch tokens, which indexing has computed anyway."""

from functools import lru_cache

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.regions.segmentation import SIDE, RegionMap, region_masks


def region_tokens(patches: Floats, regions: RegionMap) -> Floats:
    """(regions, width): the mean token under each region, weighted by how much it covers."""
    overlap, count = _overlap(len(patches)), len(patches) ** 2
    cover = (overlap @ region_masks(regions).astype(np.float32) @ overlap.T).reshape(-1, count)
    return np.asarray(cover / cover.sum(axis=1, keepdims=True) @ patches.reshape(count, -1))


def block_tokens(patches: Floats) -> Floats:
    """The mean token of each 2 x 2 patches: parts too small to count as a region."""
    half = len(patches) // 2
    return np.asarray(patches.reshape(half, 2, half, 2, -1).mean(axis=(1, 3)).reshape(half**2, -1))


@lru_cache(maxsize=2)
def _overlap(grid_side: int) -> Floats:
    """(grid_side, SIDE): how much of each row of a region map lies in each row of patches."""
    stretched = np.repeat(np.eye(grid_side, dtype=np.float32), SIDE, axis=1)
    return np.asarray(stretched.reshape(grid_side, SIDE, grid_side).mean(axis=2))
