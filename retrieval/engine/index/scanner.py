"""Adds up a table over millions of four-bit codes, with faiss's fast scan."""

import faiss
import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.quantiser import CENTROIDS, GROUP_COUNT

# faiss rounds a table to 8 bits by its widest row, and adds in 16 bits without checking.
WIDEST_ROW, LARGEST_SUM = 255, 60_000


class Scanner:
    """Its centroids are the unit vectors, so the query that faiss is given is the table itself.

    Two spare groups, whose codes are always zero, let a table set the scale it is rounded to.
    """

    def __init__(self, codes: NDArray[np.uint8]) -> None:
        groups = GROUP_COUNT + 2
        plain = faiss.IndexPQ(groups * CENTROIDS, groups, 4, faiss.METRIC_INNER_PRODUCT)
        faiss.copy_array_to_vector(
            np.tile(np.eye(CENTROIDS, dtype=np.float32).ravel(), groups), plain.pq.centroids
        )
        plain.is_trained = True
        plain.add_sa_codes(np.pad(codes, ((0, 0), (0, 1))))
        self.index = faiss.IndexPQFastScan(plain)
        self.index.orig_codes = None

    def best(self, table: Floats, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        """Rows and rounded scores of the `count` best `allowed` codes."""
        spare = np.zeros((2, CENTROIDS))
        spare[0, 1] = -np.ptp(table, axis=1).sum() * WIDEST_ROW / LARGEST_SUM - 1e-9
        query = np.concatenate([table, spare], dtype=np.float32).reshape(1, -1)
        bits = np.packbits(allowed, bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bits))
        scores, rows = self.index.search(query, count, params=only)
        return rows[rows >= 0], scores[rows >= 0]
