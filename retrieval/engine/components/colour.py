"""The thesis's Feature 2: an RGB histogram (Baharudin 2005, section 5.5.2)."""

import numpy as np

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.components.component import Component

# (64, 3): the colour in the middle of each bin.
BIN_COLOURS = np.indices((4, 4, 4)).reshape(3, -1).T * 64.0 + 32


def colour_histogram(pixels: Pixels) -> Floats:
    """Share of the (height, width, 3) pixels in each of 4 x 4 x 4 bins, red varying slowest."""
    levels = pixels >> 6
    bins = levels[..., 0] << 4 | levels[..., 1] << 2 | levels[..., 2]
    return np.bincount(bins.ravel(), minlength=64) / bins.size


COMPONENT = Component(
    name="colour",
    label="Colour",
    description="How much there is of each colour",
    size=64,
    extract=lambda specimen: colour_histogram(specimen.pixels),
    weight=0.04,
    rooted=True,
)
