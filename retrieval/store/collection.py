"""Some of the library's photos, as the engine's `Collection`."""

from collections.abc import Hashable, Mapping

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.components import LEARNT
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import Parts
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.weights import DEFAULT
from retrieval.engine.signature import Signature
from retrieval.engine.space import Points
from retrieval.store import index, masks, parts, samples, signatures
from retrieval.store.snapshots import Snapshot


class Stored:
    """It serves one request. The same `key` must always mean the same set of photos."""

    def __init__(self, snapshot: Snapshot, key: Hashable, members: Mask) -> None:
        self.members: Mask = members & masks.signed(snapshot)
        self.revision = snapshot.clock.revision
        self.held = samples.of(key, self.members, self.revision)
        self.space = self.held.space
        self.sample = self.held.sample
        self._packed_parts: dict[int, bytes] = {}  # of photos that are not held

    def points(self, ids: Ints) -> Points:
        if all(photo in self.held.rows for photo in ids.tolist()):
            return self.held.points(ids)
        return self.space.place(signatures.vectors(ids))

    def parts(self, ids: Ints) -> Parts:
        held, others, wanted = self.held.packed_parts, self._packed_parts, ids.tolist()
        if len(others) > ranker.EXACT_LIMIT:  # Then every photo is being gone through, once.
            self._packed_parts = others = {pk: each for pk, each in others.items() if pk < 0}
        unread = (pk for pk in wanted if pk not in held and pk not in others)
        for pk, packed in parts.read(unread).items():
            (held if pk in self.held.rows else others)[pk] = packed
        return Parts(self.space.profile, [held.get(pk) or others.get(pk, b"") for pk in wanted])

    def things(self, ids: Ints) -> Floats:
        return np.array([parts.things(packed) for packed in self.parts(ids).packed])

    def most_alike(self, example: Points, allowed: Mask, count: int) -> Points:
        """By the learnt components, which an edit changes least, and not counting itself."""
        shares = DEFAULT * LEARNT if example.vectors.has("semantic").all() else DEFAULT
        allowed = allowed & self.members
        ids: Ints = np.flatnonzero(allowed)
        if len(ids) > ranker.EXACT_LIMIT:
            ids = self.nearest(Probe.towards(example, shares[:, None]), allowed, 8 * count)
        near = self.points(ids[~np.isin(ids, example.ids)])
        return near.take(best_first(shares @ near.likeness(example)[..., 0], count))

    def meet(self, examples: Mapping[int, Signature]) -> None:
        """So that `parts` knows query images too, which have negative ids."""
        self._packed_parts |= {pk: parts.in_signature(each) for pk, each in examples.items()}

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        return index.nearest(probe, self, allowed, count, self.revision)

    def around(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        return index.around(probe, self, allowed, count)
