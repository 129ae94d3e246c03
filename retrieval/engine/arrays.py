"""Array types and the small operations every part of the engine needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length 1; a zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def best_first(scores: Floats, count: int) -> Ints:
    """Positions of the `count` highest scores. Ties keep their order, so pages never overlap."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    floor = np.partition(scores, -count)[-count]
    contenders = np.flatnonzero(scores >= floor)
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def resized(mask: Mask, length: int) -> Mask:
    """Cut, or padded with False."""
    return mask[:length] if len(mask) >= length else np.pad(mask, (0, length - len(mask)))


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def squared_distances(first: Floats, second: Floats) -> Floats:
    """(len(first), len(second))."""
    lengths = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
    return np.asarray(np.maximum(lengths - 2 * first @ second.T, 0))


def halves(values: Floats) -> bytes:
    return values.astype("<f2").tobytes()


@dataclass(frozen=True)
class Ragged:
    """A different number of rows for each photo, in one array."""

    rows: Floats
    counts: Ints

    @classmethod
    def from_halves(cls, blobs: Sequence[bytes], width: int) -> "Ragged":
        rows = np.frombuffer(b"".join(blobs), "<f2").reshape(-1, width).astype(np.float32)
        return cls(rows, np.array([len(blob) // (2 * width) for blob in blobs], dtype=int))

    def reduce(self, how: np.ufunc, values: Floats, empty: float) -> Floats:
        """Combine `values`, one per row, within each photo; `empty` where a photo has no rows."""
        result = np.full((len(self.counts), *values.shape[1:]), empty, dtype=values.dtype)
        filled = self.counts > 0
        result[filled] = how.reduceat(values, (self.counts.cumsum() - self.counts)[filled])
        return result

    def split(self) -> list[Floats]:
        return np.split(self.rows, self.counts.cumsum())[:-1]
