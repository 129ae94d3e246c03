"""Parts of photos: a vector for each cell of a grid, in the same space as the whole and as texts.

Each is kept as its offset from the typical part, in four bits a number.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from more_itertools import sliced
from scipy import ndimage

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.encoder_profiles.profile import Profile

# The step that 16 even levels should have for a normal distribution (Max, 1960), and their middle.
STEP = 0.335
MIDDLE = 7.5
# So many photos' numbers stay in the processor's cache.
PHOTOS_AT_ONCE = 6
# A thing reaches over the neighbouring parts that score this share of the way from usual to best.
SAME_THING = 0.5
PARTS_OF_A_THING = 7


@dataclass(frozen=True)
class Box:
    """In shares of the upright photo, from its top left."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, inside: Mask) -> "Box":
        """The smallest that holds the true cells of a grid laid over the photo."""
        rows, columns = np.nonzero(inside)
        down, across = inside.shape
        return cls(
            x=int(columns.min()) / across,
            y=int(rows.min()) / down,
            width=int(np.ptp(columns) + 1) / across,
            height=int(np.ptp(rows) + 1) / down,
        )

    def cover(self, side: int) -> Floats:
        """How much it covers of each cell of a square grid, row by row."""
        edges = np.arange(side + 1) / side
        down, across = (
            side * (edges[1:].clip(max=start + length) - edges[:-1].clip(min=start)).clip(0)
            for start, length in ((self.y, self.height), (self.x, self.width))
        )
        return np.outer(down, across).ravel()


def pack(profile: Profile, vectors: Floats) -> bytes:
    standard = (vectors - profile.typical_part.mean) / profile.typical_part.spread
    steps = STEP * np.sqrt((standard**2).mean(axis=1, keepdims=True))
    levels = np.rint(standard / steps + MIDDLE).clip(0, 15).astype(np.uint8)
    low, high = np.split(levels, 2, axis=1)
    records = np.empty(len(vectors), _record(profile))
    records["step"], records["levels"] = steps, low | high << 4
    return records.tobytes()


class Parts:
    """Those of some photos. A photo that has none gives zeros."""

    def __init__(self, profile: Profile, packed: Sequence[bytes]) -> None:
        self.profile = profile
        self.present: Mask = np.array([bool(each) for each in packed], bool)
        self._record = _record(profile)
        self.packed = packed
        self._absent = bytes(profile.sizes.parts * self._record.itemsize)

    def __len__(self) -> int:
        return len(self.packed)

    def along(self, direction: Floats) -> Floats:
        """(photos, parts): each offset's dot product with `direction`."""
        scaled = (direction * self.profile.typical_part.spread).astype(np.float32)
        low, high = np.split(scaled, 2)
        # A byte is its low half plus 16 times its high half, so the low one needs no masking.
        high, shift = high - 16 * low, MIDDLE * scaled.sum()
        products = [np.empty(0, np.float32)]
        for records in map(self._joined, sliced(self.packed, PHOTOS_AT_ONCE)):
            levels = records["levels"]
            sums = levels.astype(np.float32) @ low + (levels >> 4).astype(np.float32) @ high
            products.append((sums - shift) * records["step"][:, 0])
        return np.concatenate(products).reshape(len(self), self.profile.sizes.parts)

    def offsets(self, chosen: Ints | None = None) -> Floats:
        """(photos, parts, width), or (photos, width) for one `chosen` part of each."""
        records = self.records()
        if chosen is not None:
            records = records[np.arange(len(self)), chosen]
        levels = np.concatenate([records["levels"] & 15, records["levels"] >> 4], axis=-1)
        offsets = levels.astype(np.float32)
        offsets -= MIDDLE
        offsets *= records["step"].astype(np.float32)
        offsets *= self.profile.typical_part.spread
        return offsets

    def things(self) -> Floats:
        """(photos, things): how strongly each shows each of the profile's common things."""
        offsets, things = self.offsets(), self.profile.texts.distinct_things
        scores = offsets.reshape(-1, things.shape[1]) @ things.T
        return standing_out(scores.reshape(*offsets.shape[:2], len(things)))

    def records(self) -> np.ndarray:
        """(photos, parts), each with its `step` and its `levels`, two to a byte."""
        records = self._joined(self.packed)
        return records.reshape(len(self), self.profile.sizes.parts)

    def _joined(self, packed: Sequence[bytes]) -> np.ndarray:
        return np.frombuffer(b"".join(each or self._absent for each in packed), self._record)


def best(scores: Floats) -> Floats:
    """Of each photo's parts, which lie along the second axis."""
    return np.asarray(scores.max(axis=1))


def standing_out(scores: Floats) -> Floats:
    """Likewise, but steadier, for a thing that is only guessed: the best few against the rest."""
    leading = np.partition(scores, -PARTS_OF_A_THING, axis=1)[:, -PARTS_OF_A_THING:]
    return np.asarray(leading.mean(axis=1) - scores.mean(axis=1) / 2)


def best_cells(scores: Floats) -> Mask:
    """Of one photo's parts, as a grid: the best, and those around it that show the same thing."""
    # A little blur, since a lone cell far from the thing can also know of it.
    grid = ndimage.gaussian_filter(scores.reshape(round(len(scores) ** 0.5), -1), 0.5)
    usual = np.median(grid)
    patches, _ = ndimage.label(grid >= usual + SAME_THING * (grid.max() - usual))
    return np.asarray(patches == patches.flat[grid.argmax()])


def _record(profile: Profile) -> np.dtype[np.void]:
    return np.dtype([("step", "<f2", (1,)), ("levels", np.uint8, (profile.sizes.width // 2,))])
