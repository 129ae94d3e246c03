"""Mean-shift segmentation in HSV (Sadek et al., sections 4, 6.1 and 6.2).

The paper gives no parameters but the 5% rule. Equalisation acts on brightness alone, since
equalising red, green and blue apart would change the hues.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

from retrieval.engine.arrays import Floats

# (SIDE, SIDE): 0 outside every region, then 1 for the largest region, 2 for the next and so on.
RegionMap = NDArray[np.uint8]

SIDE = 64
BLUR_RADIUS = 1.0
WINDOWS = 32
WINDOW_RADIUS = 0.1
MAX_SHIFTS = 12
LEAST_COLOUR_SHARE = 0.02
LEAST_COMPONENT_SHARE = 0.03
LEAST_REGION_SHARE = 0.05


def preprocess(image: Image.Image) -> Image.Image:
    """Common resolution, histogram equalisation and a Gaussian filter."""
    small = image.resize((SIDE, SIDE), Image.Resampling.BOX)
    hue, saturation, value = small.convert("HSV").split()
    equalised = Image.merge("HSV", (hue, saturation, ImageOps.equalize(value))).convert("RGB")
    return equalised.filter(ImageFilter.GaussianBlur(BLUR_RADIUS))


def hsv_points(image: Image.Image) -> Floats:
    """(pixels, 3) in the HSV cone, where hue is an angle and counts for little in the dark."""
    hue, saturation, value = np.asarray(image.convert("HSV"), np.float32).reshape(-1, 3).T / 255
    angle, radius = 2 * np.pi * hue, saturation * value
    return np.stack([radius * np.cos(angle), radius * np.sin(angle), value], axis=1)


def find_palette(points: Floats) -> Floats:
    """The significant modes that seeded random windows converge to, most populous first."""
    centres = np.random.default_rng(0).choice(points, WINDOWS, replace=False)
    lengths = (points**2).sum(axis=1)
    for _ in range(MAX_SHIFTS):
        reach = WINDOW_RADIUS**2 - (centres**2).sum(axis=1, keepdims=True)
        inside = (lengths - 2 * centres @ points.T < reach).astype(np.float32)
        counts = inside.sum(axis=1)
        centres, before = inside @ points / counts[:, None], centres
        if np.abs(centres - before).max() < 1e-3:
            break
    first, *others = np.argsort(-counts, kind="stable")
    palette = [centres[first]]
    for window in others:
        is_new = np.linalg.norm(palette - centres[window], axis=1).min() > WINDOW_RADIUS
        if is_new and counts[window] >= LEAST_COLOUR_SHARE * len(points):
            palette.append(centres[window])
    return np.array(palette)


def segment(image: Image.Image) -> RegionMap:
    points = hsv_points(preprocess(image))
    palette = find_palette(points)
    nearest = ((palette**2).sum(axis=1) - 2 * points @ palette.T).argmin(axis=1)
    # One plane per colour, with no connections between planes.
    planes = nearest.reshape(SIDE, SIDE) == np.arange(len(palette))[:, None, None]
    within_plane = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
    components = ndimage.label(planes, within_plane)[0].sum(axis=0)

    specks = np.bincount(components.ravel())[components] < LEAST_COMPONENT_SHARE * SIDE**2
    if not specks.all():
        donors = ndimage.distance_transform_edt(specks, return_distances=False, return_indices=True)
        components = components[tuple(donors)]

    areas = np.bincount(components.ravel())
    kept = np.argsort(-areas, kind="stable")[: (areas >= LEAST_REGION_SHARE * SIDE**2).sum()]
    numbers = np.zeros(len(areas), np.uint8)
    numbers[kept] = np.arange(1, len(kept) + 1)
    return np.asarray(numbers[components])


def region_masks(regions: RegionMap) -> NDArray[np.bool_]:
    """(regions, SIDE, SIDE), in the order of their numbers."""
    return np.asarray(regions == np.arange(1, regions.max() + 1)[:, None, None])


def region_at(regions: RegionMap, x: float, y: float) -> int:
    """The number of the region at a point, whose coordinates run from 0 to 1."""
    return int(regions[min(int(y * SIDE), SIDE - 1), min(int(x * SIDE), SIDE - 1)])


def innermost_point(inside: NDArray[np.bool_]) -> tuple[float, float]:
    depth = ndimage.distance_transform_cdt(np.pad(inside, 1))[1:-1, 1:-1]
    row, column = divmod(int(depth.argmax()), SIDE)
    return (column + 0.5) / SIDE, (row + 0.5) / SIDE
