"""Describes regions by the encoder's patch tokens, which indexing has computed anyway."""

from functools import lru_cache

import numpy as np

from retrieval.engine.arrays import Floats, Mask
from retrieval.engine.regions.segmentation import SIDE, RegionMap, region_masks


def region_tokens(patches: Floats, regions: RegionMap) -> Floats:
    """(regions, width): the mean token under each region, weighted by how much it covers."""
    count = len(patches) ** 2
    covers = cover(region_masks(regions), len(patches)).reshape(-1, count)
    return np.asarray(covers / covers.sum(axis=1, keepdims=True) @ patches.reshape(count, -1))


def cover(inside: Mask, grid_side: int) -> Floats:
    """From masks over a region map, how much of each cell of a coarser grid they cover."""
    overlap = _overlap(grid_side)
    return np.asarray(overlap @ inside.astype(np.float32) @ overlap.T)


def block_tokens(patches: Floats) -> Floats:
    """The mean token of each 2 x 2 patches: parts too small to count as a region."""
    half = len(patches) // 2
    return np.asarray(patches.reshape(half, 2, half, 2, -1).mean(axis=(1, 3)).reshape(half**2, -1))


@lru_cache(maxsize=4)
def _overlap(grid_side: int) -> Floats:
    """(grid_side, SIDE): how much of each row of a region map lies in each row of patches."""
    stretched = np.repeat(np.eye(grid_side, dtype=np.float32), SIDE, axis=1)
    return np.asarray(stretched.reshape(grid_side, SIDE, grid_side).mean(axis=2))
