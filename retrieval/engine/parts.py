"""Parts of photos: vectors that each stand for a box. A photo scores by its best part."""

from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Floats, Mask, Ragged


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


def best_cosines(parts: Ragged, wanted: Floats) -> Floats:
    """Per photo, that of its part most like `wanted`; 0 if it has no parts."""
    return parts.reduce(np.maximum, parts.rows @ wanted, 0)


def best_parts(parts: Ragged, wanted: Floats) -> list[int | None]:
    """Per photo, the position of the part that `best_cosines` went by."""
    return [int((rows @ wanted).argmax()) if len(rows) else None for rows in parts.split()]
