"""Regions as SVG paths."""

import numpy as np
from contourpy import contour_generator

from retrieval.engine.arrays import Mask


def outline(inside: Mask) -> str:
    """Path data in a box as many units wide and high as `inside`; holes need the even-odd rule."""
    rings = contour_generator(z=np.pad(inside, 1).astype(float)).lines(0.5)
    paths = []
    for ring in map(np.asarray, rings):
        steps = np.diff(ring, axis=0)
        corners = ring[:-1][(steps != np.roll(steps, 1, axis=0)).any(axis=1)] - 0.5
        paths.append("M" + " ".join(f"{x:g},{y:g}" for x, y in corners.tolist()) + "Z")
    return "".join(paths)


def squares(inside: Mask) -> str:
    """As `outline`, for scattered cells, which look wrong with their corners cut."""
    return "".join(f"M{x},{y}h1v1h-1Z" for y, x in np.argwhere(inside).tolist())
