"""The vectors by which a scope is centred and scaled. A small scope's are all of its own."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Mask
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.memory import InMemory, shuffled
from retrieval.engine.signature import Vectors
from retrieval.store import caches, signatures

# A scope too large to hold is represented by this many of its own photos.
SIZE = 600


@dataclass(frozen=True)
class _Kept:
    revision: int
    members: bytes
    sample: InMemory


def of(scope_key: Hashable, members: Mask, revision: int) -> InMemory:
    """Reads only the vectors that it does not have from the scope's last search."""
    key = (scope_key, signatures.recipe())
    kept: _Kept | None = caches.SAMPLES.get(key)
    bits = np.packbits(members).tobytes()
    if kept and (kept.revision, kept.members) == (revision, bits):
        return kept.sample
    ids = np.flatnonzero(members)
    if len(ids) > ranker.EXACT_LIMIT:
        ids = ids[shuffled(ids, SIZE)]
    reusable = signatures.vectors([])
    if kept:
        reusable = kept.sample.sample.vectors
        rewritten = np.isin(reusable.ids, signatures.written_since(kept.revision))
        reusable = reusable.take(np.isin(reusable.ids, ids) & ~rewritten)
    if kept and len(reusable) == len(ids) == len(kept.sample.rows):
        sample = kept.sample
    else:
        fresh = signatures.vectors(np.setdiff1d(ids, reusable.ids))
        sample = InMemory(Vectors.join([reusable, fresh]))
        had = kept.sample.packed_parts if kept else {}
        sample.packed_parts = {pk: had[pk] for pk in reusable.ids.tolist() if pk in had}
    caches.SAMPLES.put(key, _Kept(revision, bits, sample))
    return sample
