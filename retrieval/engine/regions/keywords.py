"""Names regions, and says where each keyword lies in a photo."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retrieval.engine.arrays import Floats, softmax
from retrieval.engine.regions.segmentation import SIDE, RegionMap

CLASSIFIER_PATH = Path(__file__).with_name("classifier.npz")
LEAST_PROBABILITY = 0.75

# Per keyword, the confidence in it of each region of one photo: 0 where it does not apply.
Confidences = Mapping[str, Floats]


@cache
def _built_in() -> dict[str, np.ndarray]:
    with np.load(CLASSIFIER_PATH) as arrays:
        return dict(arrays)


def built_in_keywords() -> list[str]:
    return list(_built_in()["keywords"].tolist())


def built_in_confidences(region_vectors: Floats) -> Confidences:
    """By logistic regression, whose last class is "none of these"."""
    probabilities = softmax(region_vectors @ _built_in()["weights"] + _built_in()["biases"])
    sure = probabilities * (probabilities >= LEAST_PROBABILITY)
    return dict(zip(built_in_keywords(), sure.T, strict=False))


@dataclass(frozen=True)
class Extent:
    keyword: str
    regions: list[int]  # numbers in the region map
    confidence: float
    area: float  # share of the photo
    x: float  # of the centre of mass, from 0 at the left to 1
    y: float  # from 0 at the top


def extents(regions: RegionMap, confidences: Confidences) -> list[Extent]:
    found = []
    for keyword, confidence in confidences.items():
        if confidence.any():
            rows, columns = np.nonzero(np.concatenate([[0], confidence])[regions])
            y, x = (float(axis.mean() + 0.5) / SIDE for axis in (rows, columns))
            numbers = (np.flatnonzero(confidence) + 1).tolist()
            found.append(
                Extent(keyword, numbers, float(confidence.max()), len(rows) / SIDE**2, x, y)
            )
    return found
