"""JPEG coding categories (Baharudin 2005, section 3.4.3)."""

import numpy as np

from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.jpeg.coefficients import ZIGZAG


def block_categories(blocks: Ints) -> Ints:
    """Bit length of each coefficient's magnitude: (rows, columns, 8, 8) to (blocks, 64), zig-zag.

    DC is the difference from the previous block in raster order, whatever the file's
    subsampling or restart markers.
    """
    values = blocks.reshape(-1, 64)[:, ZIGZAG].astype(np.float32)
    values[:, 0] = np.diff(values[:, 0], prepend=0)
    return np.asarray(np.frexp(values)[1])


def category_key(blocks: Ints) -> Floats:
    """Feature 1: the mean category of each of the 64 coefficients."""
    return np.asarray(block_categories(blocks).mean(axis=0))
