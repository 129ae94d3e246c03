"""A collection held whole in memory."""

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import Parts
from retrieval.engine.signature import Vectors
from retrieval.engine.space import Points, Space


def shuffled(ids: Ints, count: int) -> Ints:
    """Positions of a sample that barely changes when photos are added or removed."""
    scrambled = ids.astype(np.uint32) * np.uint32(0x9E3779B1)
    scrambled = (scrambled ^ (scrambled >> 15)) * np.uint32(0x85EBCA6B)
    return best_first(scrambled.astype(float), count)


class InMemory:
    def __init__(self, vectors: Vectors) -> None:
        # In one order however they were gathered, so that every process rounds alike.
        vectors = vectors.take(shuffled(vectors.ids, len(vectors)))
        self.space = Space.fit(vectors)
        self.sample = self.space.place(vectors)
        self.rows = {photo: row for row, photo in enumerate(self.sample.ids.tolist())}
        self.packed_parts: dict[int, bytes] = {}  # as far as they have been needed

    def points(self, ids: Ints) -> Points:
        return self.sample.take(np.array([self.rows[photo] for photo in ids.tolist()], int))

    def parts(self, ids: Ints) -> Parts:
        return Parts(self.space.profile, [self.packed_parts.get(pk, b"") for pk in ids.tolist()])

    def things(self, ids: Ints) -> Floats:
        return self.parts(ids).things()

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        vectors = self.sample.vectors.take(allowed[self.sample.ids])
        return vectors.ids[best_first(probe.score(vectors, self.space), count)]

    around = nearest
