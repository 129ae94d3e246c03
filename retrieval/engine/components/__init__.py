"""The components of a photo's vector. To add one, write its module and list it here."""

from pkgutil import resolve_name

import numpy as np

from retrieval.engine.components.component import Component

_listed: list[Component] = [
    resolve_name(f"{__name__}.{module}:COMPONENT")
    for module in [
        "semantic",
        "scene",
        "regions",
        "colour",
        "tone",
        "texture",
        "jpeg_key",
        "layout",
        "shape",
    ]
]
COMPONENTS = {component.name: component for component in _listed}
LEARNT = np.array([component.learnt for component in _listed])
