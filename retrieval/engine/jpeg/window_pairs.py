"""Algorithm P1 (Shneier and Abdel-Mottaleb 1996, as in Baharudin 2005, section 4.5).

The thesis leaves the windows to the user. Here a 6 x 6 grid is paired at random with a fixed
seed, so K is 18, and a bit says which window of the pair has the larger mean coefficient.
"""

from collections.abc import Sequence

import numpy as np

from retrieval.engine.arrays import Floats, Ints

GRID = 6
PAIRS = np.random.RandomState(0).permutation(GRID**2).reshape(-1, 2)


def window_bits(blocks: Ints) -> bytes:
    """64 bits per pair, from (rows, columns, 8, 8) coefficients with at least GRID of each."""
    rows, columns = (np.arange(GRID + 1) * side // GRID for side in blocks.shape[:2])
    sums = np.add.reduceat(np.add.reduceat(blocks, rows[:-1], dtype=np.int32), columns[:-1], axis=1)
    means = sums.reshape(GRID**2, 64) / np.outer(np.diff(rows), np.diff(columns)).reshape(-1, 1)
    return np.packbits(means[PAIRS[:, 0]] > means[PAIRS[:, 1]]).tobytes()


def hamming(query: bytes, photos: Sequence[bytes]) -> Floats:
    joined = b"".join(photo.ljust(len(query), b"\0") for photo in photos)
    bits = np.frombuffer(joined, np.uint64).reshape(len(photos), len(PAIRS))
    return np.asarray(np.bitwise_count(bits ^ np.frombuffer(query, np.uint64)).sum(axis=1), float)
