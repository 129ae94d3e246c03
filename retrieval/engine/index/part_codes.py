"""Codes for a few parts of each photo, by which the index finds what its whole does not show."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder_profiles.profile import Profile
from retrieval.engine.index import product_codes
from retrieval.engine.parts import Parts
from retrieval.engine.signature import Vectors

CODED_PARTS = 8
PART_GROUPS = 96
PART_BYTES = PART_GROUPS // 2
# Each is coded with some of its whole, as words score it.
WHOLE_SHARE = 1 / 3
# In photos. Unpacked, parts are eight times as large.
AT_ONCE = 20


class PartCodes:
    def __init__(self, arrays: Mapping[str, Floats]) -> None:
        self.arrays = arrays
        self.codec = product_codes.codec(arrays["part_centroids"])

    @staticmethod
    def train(profile: Profile, vectors: Vectors, parts: Parts) -> dict[str, Floats]:
        """The bits go to the directions in which both parts and texts differ."""
        things = profile.texts.distinct_things
        variances, axes = np.linalg.eigh(things.T @ things)
        stretch = np.sqrt(variances.clip(0) + variances.mean() / 2)
        values = _outstanding(vectors, parts).reshape(-1, len(axes))
        kept = product_codes.dealt_axes(values @ (axes * stretch), PART_GROUPS)
        into = (axes * stretch) @ kept
        return {
            "part_axes": into,
            "part_query_axes": (axes / stretch) @ kept,
            "part_centroids": product_codes.centroids(values @ into),
        }

    def encode(self, vectors: Vectors, parts: Parts) -> NDArray[np.uint8]:
        """(photos, CODED_PARTS * PART_BYTES)."""
        axes = self.arrays["part_axes"]
        codes = self.codec.compute_codes(_outstanding(vectors, parts).reshape(-1, len(axes)) @ axes)
        return np.asarray(codes).reshape(len(vectors), CODED_PARTS * PART_BYTES)

    def table(self, direction: Floats) -> Floats:
        pull = direction @ self.arrays["part_query_axes"]
        return product_codes.table(self.arrays["part_centroids"], pull)


def _outstanding(vectors: Vectors, parts: Parts) -> Floats:
    turns = [slice(start, start + AT_ONCE) for start in range(0, max(len(parts), 1), AT_ONCE)]
    return np.concatenate(
        [_of_a_few(vectors.take(turn), Parts(parts.profile, parts.packed[turn])) for turn in turns]
    )


def _of_a_few(vectors: Vectors, parts: Parts) -> Floats:
    """(photos, CODED_PARTS, width): in turn, the part furthest from the mean and from those before.

    A photo that lacks parts gives its whole.
    """
    offsets, rows = parts.offsets(), np.arange(len(parts))
    products = offsets @ offsets.transpose(0, 2, 1)
    squares = np.einsum("ijj->ij", products)
    nearest = squares - 2 * products.mean(axis=2) + products.mean(axis=(1, 2))[:, None]
    chosen = np.empty((len(parts), CODED_PARTS), int)
    for turn in range(CODED_PARTS):
        chosen[:, turn] = furthest = nearest.argmax(axis=1)
        apart = squares + squares[rows, furthest, None] - 2 * products[rows, furthest]
        nearest = np.minimum(nearest, apart)
    whole = vectors.semantic - parts.profile.typical["semantic"][0]
    whole = (whole * vectors.has("semantic")[:, None])[:, None]
    own = np.where(parts.present[:, None, None], offsets[rows[:, None], chosen], whole)
    return np.asarray(WHOLE_SHARE * whole + (1 - WHOLE_SHARE) * own, np.float32)
