"""What photos and texts are like in general: the prior that a small collection leans on."""

from functools import cache
from pathlib import Path

import numpy as np

from retrieval.engine.arrays import Floats

PATH = Path(__file__).with_name("typical.npz")


@cache
def _arrays() -> dict[str, Floats]:
    with np.load(PATH) as arrays:
        return dict(arrays)


def moments(component: str, size: int) -> Floats:
    """(2, size): mean and variance. A component not yet measured gets a neutral guess."""
    return _arrays().get(component, np.array([np.zeros(size), np.full(size, 1e-4)]))


def text() -> Floats:
    return _arrays()["text"]
