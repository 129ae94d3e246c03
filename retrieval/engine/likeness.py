"""Tells a true copy from a picture that is only much the same, pixel by pixel.

Compression spreads small errors all over a picture. Another digit, or another smile, is a large
one in a single place.
"""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageChops, ImageStat
from scipy.ndimage import gaussian_filter, maximum_filter, minimum_filter

from retrieval.engine.arrays import Floats

# What compression may change, in grey levels: this much anywhere, and a share of nearby contrast.
FLAT_ERROR, EDGE_ERROR = 10, 0.1
NEARBY = 7
TILE = 16
# In those units, the worst tile may be this many times a usual busy one, within these bounds.
OUTLIER, STRICTEST, LOOSEST = 2.5, 0.7, 1.4
# JPEG keeps far less of colour, so that is compared over wider patches.
COLOUR_PATCH, COLOUR_ERROR = 8, 16
MOST_SHIFT, BORDER = 1, 3  # pixels
# In grey levels. Two decoders of one file differ by less.
SAME_PIXELS = 0.15
SHARE_OF_LOSS = 0.6


def difference(first: Image.Image, second: Image.Image, resized: bool) -> float:
    """Under 1 for copies. They are compared at the smaller's size; `resized` if theirs differed."""
    size = min(first.size, second.size)
    pictures = [each.resize(size, Image.Resampling.BICUBIC) for each in (first, second)]
    if pictures[0] == pictures[1]:
        return 0
    channels = [each.convert("YCbCr") for each in pictures]
    colours = [np.asarray(each.reduce(COLOUR_PATCH), np.float32)[..., 1:] for each in channels]
    colour = np.abs(gaussian_filter(colours[0] - colours[1], (0.5, 0.5, 0))).max() / COLOUR_ERROR

    ours, theirs = (gaussian_filter(np.asarray(c.getchannel(0), np.float32), 1) for c in channels)
    both = (ours + theirs) / 2
    errors = _less_misalignment(ours - theirs, both) if resized else ours - theirs
    contrast = maximum_filter(both, NEARBY) - minimum_filter(both, NEARBY)
    tiles = _tile_maxima(np.abs(errors) / (FLAT_ERROR + EDGE_ERROR * contrast))
    busy = tiles[_tile_maxima(contrast) > 2 * FLAT_ERROR]
    usual = np.quantile(busy, 0.75) if busy.size else 0
    return float(max(colour, tiles.max() / np.clip(OUTLIER * usual, STRICTEST, LOOSEST)))


def is_made_from(copy: Image.Image, source: Image.Image, steps: Sequence[int] | None) -> bool:
    """For grey samples of two copies of one size. `steps` is the source's, if it is a JPEG.

    A JPEG made from `copy` would differ from it by all that its quantisation loses. If they are
    far closer than that, `copy` is that JPEG, saved again at a higher quality.
    """
    apart = ImageStat.Stat(ImageChops.difference(copy, source)).mean[0]
    if not steps or min(copy.size) <= TILE:
        return apart < SAME_PIXELS
    shifted = copy.crop((3, 3, *copy.size))  # off the grid of any earlier compression
    shifted.save(compressed := io.BytesIO(), "JPEG", qtables=[list(steps)])
    loss = ImageStat.Stat(ImageChops.difference(shifted, Image.open(compressed))).mean[0]
    return apart < SHARE_OF_LOSS * loss


def _less_misalignment(errors: Floats, picture: Floats) -> Floats:
    """Resizers round sizes in different ways, which stretches a copy by up to a pixel."""
    if min(picture.shape) <= 2 * BORDER:
        return errors
    for axis in (0, 1):
        slope = np.gradient(picture, axis=axis)
        weights, pulls = (slope * slope).sum(axis=1 - axis), (slope * errors).sum(axis=1 - axis)
        places = np.vander(np.linspace(-1, 1, len(weights)), 2)
        line = np.linalg.lstsq((places.T * weights) @ places, places.T @ pulls)[0]
        shifts = (places @ line).clip(-MOST_SHIFT, MOST_SHIFT).astype(np.float32)
        errors = errors - slope * np.expand_dims(shifts, 1 - axis)
    # They also differ in what they take to lie beyond the edge.
    return np.pad(errors[BORDER:-BORDER, BORDER:-BORDER], BORDER)


def _tile_maxima(values: Floats) -> Floats:
    for axis in (0, 1):
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], TILE), axis)
    return values
