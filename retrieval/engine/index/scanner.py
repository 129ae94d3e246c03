"""Adds up a table over millions of four-bit codes, with faiss's fast scan."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.index.product_codes import CENTROIDS

# faiss rounds a table to 8 bits by its widest row, and adds in 16 bits without checking.
WIDEST_ROW, LARGEST_SUM = 255, 60_000
LEAST_SHARE = 100_000
# Whether its fast scan can skip codes. The last faiss for macOS 14 cannot.
SELECTS = tuple(map(int, faiss.__version__.split(".")[:2])) >= (1, 16)

_helpers = ThreadPoolExecutor()


class Scanner:
    """Its centroids are the unit vectors, so the query that faiss is given is the table itself.

    Two spare groups, whose codes are always zero, let a table set the scale it is rounded to.
    """

    def __init__(self, codes: NDArray[np.uint8], threads: int = 1) -> None:
        # faiss gives one query one thread, so each thread gets a share of the codes.
        share = max(LEAST_SHARE, -(-len(codes) // threads))
        self.shards = {
            start: _pack(codes[start : start + share])
            for start in range(0, max(len(codes), 1), share)
        }

    def best(self, table: Floats, allowed: Mask, count: int) -> tuple[Ints, Floats]:
        """Rows and rounded scores of the `count` best `allowed` codes."""
        spare = np.zeros((2, CENTROIDS))
        spare[0, 1] = -np.ptp(table, axis=1).sum() * WIDEST_ROW / LARGEST_SUM - 1e-9
        query = np.concatenate([table, spare], dtype=np.float32).reshape(1, -1)

        def scan(start: int) -> tuple[Ints, Floats]:
            index = self.shards[start]
            wanted = allowed[start : start + index.ntotal]
            if not wanted.any():
                return np.empty(0, int), np.empty(0, np.float32)
            scores, rows = (_selecting if SELECTS else _sifting)(index, query, wanted, count)
            return start + rows[rows >= 0], scores[rows >= 0]

        first, *others = self.shards
        waiting = [_helpers.submit(scan, start) for start in others]
        rows, scores = map(
            np.concatenate, zip(scan(first), *(each.result() for each in waiting), strict=True)
        )
        best = best_first(scores, count)
        return rows[best], scores[best]


def _selecting(index: Any, query: Floats, allowed: Mask, count: int) -> tuple[Floats, Ints]:
    bits = np.packbits(allowed, bitorder="little")
    selector = faiss.IDSelectorBitmap(bits)
    scores, rows = index.search(query, count, params=faiss.SearchParameters(sel=selector))
    return scores, rows


def _sifting(index: Any, query: Floats, allowed: Mask, count: int) -> tuple[Floats, Ints]:
    """Asks for more and more, until enough of them are allowed."""
    depth = count * len(allowed) // np.count_nonzero(allowed)
    while True:
        scores, rows = index.search(query, int(depth := min(2 * depth, index.ntotal)))
        kept = (rows >= 0) & allowed[rows]
        if kept.sum() >= count or depth == index.ntotal:
            return scores[kept][:count], rows[kept][:count]


def _pack(codes: NDArray[np.uint8]) -> Any:
    groups = 2 * codes.shape[1] + 2
    plain = faiss.IndexPQ(groups * CENTROIDS, groups, 4, faiss.METRIC_INNER_PRODUCT)
    faiss.copy_array_to_vector(
        np.tile(np.eye(CENTROIDS, dtype=np.float32).ravel(), groups), plain.pq.centroids
    )
    plain.is_trained = True
    plain.add_sa_codes(np.pad(codes, ((0, 0), (0, 1))))
    packed = faiss.IndexPQFastScan(plain)
    packed.orig_codes = None
    return packed
