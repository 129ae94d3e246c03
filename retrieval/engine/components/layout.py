"""Where the colours are: MPEG-7's colour layout grid, without its DCT so that a sketch fits it."""

import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats
from retrieval.engine.components.component import Component

SIDE = 8
# Chroma spans far less of its range than brightness does.
CHANNEL_SCALES = np.array([1.0, 2.0, 2.0]) / 255


def cell_values(cells: Image.Image) -> Floats:
    return np.asarray((np.asarray(cells.convert("YCbCr")) - 128.0) * CHANNEL_SCALES)


def colour_layout(image: Image.Image) -> Floats:
    """Mean Y, Cb and Cr of each cell of a SIDE x SIDE grid, row by row."""
    return cell_values(image.resize((SIDE, SIDE), Image.Resampling.BOX)).ravel()


COMPONENT = Component(
    name="layout",
    label="Layout",
    description="Where the light, dark and coloured areas are",
    size=SIDE * SIDE * 3,
    extract=lambda specimen: colour_layout(specimen.image),
    weight=0.02,
)
