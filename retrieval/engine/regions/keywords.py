"""Names regions, and says where each keyword lies in a photo."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Floats, softmax
from retrieval.engine.encoder_profiles.profile import Profile
from retrieval.engine.regions.segmentation import SIDE, RegionMap

# Per keyword, the confidence in it of each region of one photo: 0 where it does not apply.
Confidences = Mapping[str, Floats]


def built_in_keywords(profile: Profile) -> list[str]:
    return list(profile.region_classifier["keywords"].tolist())


def built_in_confidences(profile: Profile, region_vectors: Floats) -> Confidences:
    """By logistic regression, whose last class is "none of these"."""
    arrays = profile.region_classifier
    probabilities = softmax(region_vectors @ arrays["weights"] + arrays["biases"])
    sure = probabilities * (probabilities >= profile.thresholds.keyword_least)
    return dict(zip(built_in_keywords(profile), sure.T, strict=False))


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
