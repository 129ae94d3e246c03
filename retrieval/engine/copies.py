"""Recognises, from their signatures, pictures that look like copies. `likeness` makes sure."""

import numpy as np

from retrieval.engine.arrays import Mask, squared_distances
from retrieval.engine.components import layout
from retrieval.engine.signature import Vectors

# The brightness of copies' layouts differs by rounding and by a share of the picture's contrast.
BRIGHTNESS_NOISE = 0.003
BRIGHTNESS_TOLERANCE = 0.1
# JPEG keeps far less of colour, above all in a small copy.
COLOUR_TOLERANCE = 0.02
SHAPE_TOLERANCE = 0.4


def are_copies(first: Vectors, second: Vectors) -> Mask:
    """(first, second). Layout and shape are used since they barely notice lost detail."""
    ours, theirs = (
        each.raw("layout").reshape(len(each), layout.SIDE**2, 3) for each in (first, second)
    )
    brightness, blue, red = (
        squared_distances(ours[..., i], theirs[..., i]) / layout.SIDE**2 for i in range(3)
    )
    contrast = ours[..., 0].std(axis=1, keepdims=True)
    shape = squared_distances(np.sqrt(first.raw("shape")), np.sqrt(second.raw("shape")))
    return np.asarray(
        (np.sqrt(brightness) < BRIGHTNESS_NOISE + BRIGHTNESS_TOLERANCE * contrast)
        & (np.sqrt((blue + red) / 2) < COLOUR_TOLERANCE)
        & (np.sqrt(shape) < SHAPE_TOLERANCE)
        & np.outer(first.has("layout"), second.has("layout"))
    )
