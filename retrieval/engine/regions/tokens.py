"""Describes regions by the encoder's patch tokens, which indexing has computed anyway."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retrieval.engine.arrays import Floats, unit
from retrieval.engine.encoder.spec import GRID_SIDE, PATCHES
from retrieval.engine.regions.segmentation import SIDE, RegionMap, region_masks

CODEBOOK_PATH = Path(__file__).with_name("codebook.npz")
SIZE = 128
WORDS = 256

# (GRID_SIDE, SIDE): how much of each row of a region map lies in each row of patches.
_OVERLAP = (
    np.repeat(np.eye(GRID_SIDE, dtype=np.float32), SIDE, axis=1)
    .reshape(GRID_SIDE, SIDE, GRID_SIDE)
    .mean(axis=2)
)


@dataclass(frozen=True)
class Codebook:
    """Fixed for all libraries, so that a stored vector never depends on other photos."""

    mean: Floats  # (WIDTH,)
    projection: Floats  # (WIDTH, SIZE): standardises, then keeps the principal axes
    words: Floats  # (WORDS, SIZE): typical parts of photos

    def reduce(self, tokens: Floats) -> Floats:
        return unit((tokens - self.mean) @ self.projection)


@cache
def codebook() -> Codebook:
    with np.load(CODEBOOK_PATH) as arrays:
        return Codebook(**{name: array.astype(np.float32) for name, array in arrays.items()})


def region_tokens(patches: Floats, regions: RegionMap) -> Floats:
    """(regions, WIDTH): the mean token under each region, weighted by how much it covers."""
    cover = (_OVERLAP @ region_masks(regions).astype(np.float32) @ _OVERLAP.T).reshape(-1, PATCHES)
    return np.asarray(cover / cover.sum(axis=1, keepdims=True) @ patches.reshape(PATCHES, -1))


def block_tokens(patches: Floats) -> Floats:
    """The mean token of each 2 x 2 patches: parts too small to count as a region."""
    half = GRID_SIDE // 2
    return np.asarray(patches.reshape(half, 2, half, 2, -1).mean(axis=(1, 3)).reshape(half**2, -1))
