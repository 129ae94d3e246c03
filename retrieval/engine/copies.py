"""Recognises resized and re-encoded copies of a picture."""

import numpy as np

from retrieval.engine.arrays import Floats, Mask, squared_distances
from retrieval.engine.features import layout
from retrieval.engine.signature import Vectors

# Layouts of copies differ by rounding and by this share of the picture's own contrast.
LAYOUT_NOISE = 0.003
LAYOUT_TOLERANCE = 0.1
SHAPE_TOLERANCE = 0.3


def are_copies(first: Vectors, second: Vectors) -> Mask:
    """(first, second). Layout and shape are used since they barely notice lost detail."""

    def distances(describe: "np.ufunc", name: str) -> Floats:
        return np.sqrt(squared_distances(describe(first.raw(name)), describe(second.raw(name))))

    cells = first.raw("layout").reshape(len(first), layout.SIDE**2, 3)
    contrast = np.sqrt(cells.var(axis=1).mean(axis=1, keepdims=True))
    difference = distances(np.positive, "layout") / np.sqrt(layout.COMPONENT.size)
    same_layout = difference < LAYOUT_NOISE + LAYOUT_TOLERANCE * contrast
    same_shape = distances(np.sqrt, "shape") < SHAPE_TOLERANCE
    return np.asarray(
        same_layout & same_shape & first.has("layout")[:, None] & second.has("layout")
    )
