"""JPEG coding categories (Baharudin 2005, section 3.4.3)."""

import numpy as np

from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.jpeg.coefficients import ZIGZAG

ROWS_AT_ONCE = 64


def block_categories(blocks: Ints, previous_dc: int = 0) -> Ints:
    """Bit length of each coefficient's magnitude: (rows, columns, 8, 8) to (blocks, 64), zig-zag.

    DC is the difference from the previous block in raster order, whatever the file's
    subsampling or restart markers.
    """
    values = blocks.reshape(-1, 64)[:, ZIGZAG].astype(np.float32)
    values[:, 0] = np.diff(values[:, 0], prepend=previous_dc)
    return np.asarray(np.frexp(values)[1])


def category_key(blocks: Ints) -> Floats:
    """Feature 1: the mean category of each of the 64 coefficients."""
    sums = np.zeros(64)
    # A few rows at a time, since a camera's file has a million blocks.
    for row in range(0, len(blocks), ROWS_AT_ONCE):
        previous_dc = blocks[row - 1, -1, 0, 0] if row else 0
        sums += block_categories(blocks[row : row + ROWS_AT_ONCE], previous_dc).sum(axis=0)
    return sums / (blocks.size // 64)
