"""The thesis's Feature 3: local binary patterns (Baharudin 2005, section 5.5.3)."""

import numpy as np

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.components.component import Component

# Row and column in the 3 x 3 window of each bit, lowest first: clockwise from the top left.
NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def lbp_histogram(pixels: Pixels) -> Floats:
    """Share of the 8-bit patterns of (height, width, 3) pixels in each of 64 bins.

    The thesis does not say how three channels make 64 bins. Here their codes are pooled and
    divided by 4, which retrieves better than a joint 4 x 4 x 4 histogram.
    """
    centres = pixels[1:-1, 1:-1]
    height, width = centres.shape[:2]
    codes = np.zeros_like(centres)
    for bit, (row, column) in enumerate(NEIGHBOURS):
        brighter = pixels[row : row + height, column : column + width] >= centres
        codes += brighter.view(np.uint8) * np.uint8(1 << bit)
    return np.bincount((codes >> 2).ravel(), minlength=64) / codes.size


COMPONENT = Component(
    name="texture",
    label="Texture",
    description="Fine grain, as local binary patterns",
    size=64,
    extract=lambda specimen: lbp_histogram(specimen.pixels),
    weight=0.01,
    rooted=True,
)
