"""The photos that one search may see, as the engine's `Collection`."""

import hashlib
import threading
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache
from django.contrib.auth.models import User

from gallery import access
from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.memory import InMemory, shuffled
from retrieval.engine.signature import Vectors, unpack
from retrieval.engine.space import Points
from retrieval.store import index, signatures
from retrieval.store.snapshots import Snapshot

# A scope too large to hold is centred and scaled by this many of its own photos.
SAMPLE = 600
PHOTOS_KEPT = 10_000


@dataclass(frozen=True)
class _Kept:
    revision: int
    members: bytes
    sample: InMemory


_kept: LRUCache[Hashable, _Kept] = LRUCache(
    PHOTOS_KEPT, getsizeof=lambda kept: len(kept.sample.rows) + 50
)
_shortlists: LRUCache[Hashable, Ints] = LRUCache(100)
_lock = threading.Lock()


def forget() -> None:
    with _lock:
        _kept.clear()
        _shortlists.clear()


class Scope:
    """Access is decided here, before any statistic is taken and anything is ranked."""

    def __init__(self, snapshot: Snapshot, user: User, album_ids: list[int]) -> None:
        key: Hashable
        self.albums = (
            sorted(access.albums(user).filter(pk__in=album_ids).values_list("pk", flat=True))
            if album_ids
            else []
        )
        if album_ids:
            key, members = tuple(self.albums), snapshot.in_albums(self.albums)
        else:
            key, members = user.pk, snapshot.visible_to(user)
        self.members: Mask = members & signatures.signed(snapshot)
        self.revision = snapshot.clock.revision
        self.held = _sample(key, self.members, self.revision)
        self.space, self.sample = self.held.space, self.held.sample

    def points(self, ids: Ints) -> Points:
        if all(photo in self.held.rows for photo in ids.tolist()):
            return self.held.points(ids)
        return self.space.place(signatures.vectors(ids))

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        """Each round of thumbs, and each further page, starts from the same first candidates."""
        asked = (probe.pull, probe.stiffness, self.space.mean, np.packbits(allowed))
        key = (
            self.revision,
            count,
            hashlib.sha256(b"".join(part.tobytes() for part in asked)).digest(),
        )
        with _lock:
            found = _shortlists.get(key)
        if found is None:
            found = index.nearest(probe, self.space, allowed, count)
            with _lock:
                _shortlists[key] = found
        return found


def _sample(key: Hashable, members: Mask, revision: int) -> InMemory:
    with _lock:
        kept = _kept.get(key)
    bits = np.packbits(members).tobytes()
    if kept and (kept.revision, kept.members) == (revision, bits):
        return kept.sample
    ids = np.flatnonzero(members)
    if len(ids) > ranker.EXACT_LIMIT:
        ids = ids[shuffled(ids, SAMPLE)]
    reusable = unpack([])
    if kept:
        reusable = kept.sample.sample.vectors
        rewritten = np.isin(reusable.ids, signatures.written_since(kept.revision))
        reusable = reusable.take(np.isin(reusable.ids, ids) & ~rewritten)
    if kept and len(reusable) == len(ids) == len(kept.sample.rows):
        sample = kept.sample
    else:
        sample = InMemory(
            Vectors.join([reusable, signatures.vectors(np.setdiff1d(ids, reusable.ids))])
        )
    with _lock:
        _kept[key] = _Kept(revision, bits, sample)
    return sample
