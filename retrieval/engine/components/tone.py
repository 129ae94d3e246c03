"""The photo's overall light and colour: its first two colour moments (Stricker and Orengo 1995)."""

import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats
from retrieval.engine.components.component import Component

SIDE = 32


def tone(image: Image.Image) -> Floats:
    """Mean brightness, Cb, Cr and saturation, then the deviation of brightness and saturation."""
    small = image.resize((SIDE, SIDE), Image.Resampling.BOX)
    views = (small.convert("YCbCr"), small.convert("HSV").getchannel("S"))
    channels = np.dstack([np.asarray(view) for view in views]).reshape(-1, 4) / 255
    return np.concatenate([channels.mean(axis=0) - 0.5, channels[:, [0, 3]].std(axis=0)])


COMPONENT = Component(
    name="tone",
    label="Tone",
    description="Overall brightness, contrast, tint and saturation",
    size=6,
    extract=lambda specimen: tone(specimen.image),
    weight=0.01,
    standardised=True,
)
