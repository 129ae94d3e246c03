"""The default descriptor for trained region classifiers: a region's token, and its setting."""

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.classifiers.predictor import photo_inputs
from retrieval.engine.components import layout
from retrieval.engine.regions.segmentation import SIDE, RegionMap, region_masks
from retrieval.engine.signature import Vectors

# Beside a token of length 1. With few labels, more would drown what the region itself shows.
MEANING_WEIGHT, COLOUR_WEIGHT = 0.5, 0.7
# If one of these changes, so does the descriptor.
COMPONENTS_READ = ["semantic", "regions", "layout"]


def in_context(region_vectors: Floats, regions: RegionMap, photo: Vectors) -> Floats:
    """Per region: its token, what the whole photo shows, its height, and its mean colour."""
    count, cell = len(region_vectors), SIDE // layout.SIDE
    cover = (
        region_masks(regions)[:count]
        .reshape(count, layout.SIDE, cell, layout.SIDE, cell)
        .mean(axis=(2, 4))
    )
    cover /= cover.sum(axis=(1, 2), keepdims=True)
    heights = cover.sum(axis=2) @ np.linspace(-0.5, 0.5, layout.SIDE)
    colours = cover.reshape(count, layout.SIDE**2) @ photo.raw("layout").reshape(-1, 3)
    meaning = photo_inputs(photo, ["semantic"]).values.repeat(count, axis=0)
    return np.column_stack(
        [region_vectors, MEANING_WEIGHT * meaning, heights, COLOUR_WEIGHT * colours]
    ).astype(np.float32)
