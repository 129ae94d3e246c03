"""Finds rows by a whole name, without reading through the gazetteer's spellings."""

from array import array
from collections.abc import Iterable

import numpy as np

from gallery.places.spelling import SEPARATOR


class NameIndex:
    """Keeps only hashes, which at 64 bits do not collide. They are good for this process alone."""

    def __init__(self, rows: Iterable[tuple[int, str]]) -> None:
        """Each row's number, and its `spelling.listed` names."""
        hashes, numbers = array("q"), array("i")
        for row, listed in rows:
            names = listed.split(SEPARATOR)[1:-1]
            hashes.extend(map(hash, names))
            numbers.extend([row] * len(names))
        order = np.argsort(hashes)
        self.hashes, self.rows = np.asarray(hashes)[order], np.asarray(numbers)[order]

    def rows_called(self, folded: str) -> list[int]:
        start, end = (self.hashes.searchsorted(hash(folded), side) for side in ("left", "right"))
        return sorted(self.rows[start:end].tolist())
