"""The hybrid signature. To add a component, write its module and list it here."""

import numpy as np

from retrieval.engine.components import (
    colour,
    jpeg_key,
    layout,
    regions,
    scene,
    semantic,
    shape,
    texture,
    tone,
)

COMPONENTS = {
    module.COMPONENT.name: module.COMPONENT
    for module in (semantic, scene, regions, colour, tone, texture, jpeg_key, layout, shape)
}

# A photo's components lie end to end in one vector.
SIZES = np.array([component.size for component in COMPONENTS.values()])
SIZE = int(SIZES.sum())
SLICES = {
    name: slice(end - size, end)
    for name, size, end in zip(COMPONENTS, SIZES.tolist(), SIZES.cumsum().tolist(), strict=True)
}
LEARNT = np.array([component.learnt for component in COMPONENTS.values()])
