"""Which way the edges run in each part of the photo."""

import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats
from retrieval.engine.components.component import Component

SIDE = 96
CELLS = 3
DIRECTIONS = 8
SIZE = CELLS * CELLS * DIRECTIONS

_bands = np.arange(SIDE) * CELLS // SIDE
_FIRST_BIN = (_bands[:, None] * CELLS + _bands) * DIRECTIONS


def edge_orientations(image: Image.Image) -> Floats:
    """Share of all gradient strength per cell and direction; zeros for a flat image."""
    grey = image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    down, across = np.gradient(np.asarray(grey, dtype=np.float32))
    directions = np.rint(np.arctan2(down, across) / np.pi * DIRECTIONS).astype(int) % DIRECTIONS
    bins = (_FIRST_BIN + directions).ravel()
    strengths = np.bincount(bins, weights=np.hypot(down, across).ravel(), minlength=SIZE)
    return np.asarray(strengths / max(strengths.sum(), 1.0))


COMPONENT = Component(
    name="shape",
    label="Shape",
    description="Which way the edges run, and where",
    size=SIZE,
    extract=lambda specimen: edge_orientations(specimen.image),
    weight=0.02,
    rooted=True,
)
