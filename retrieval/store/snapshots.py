"""Sets of photos as masks by id, kept in memory and patched with what has changed since.

The database still decides who is in a set. It is only asked about far fewer photos.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import QuerySet
from numpy.typing import NDArray

from gallery import access, batches
from gallery.models import Change, Clock, Membership, Photo
from retrieval.engine.arrays import Mask
from retrieval.store import caches

Rows = Callable[[], QuerySet[Any]]

# Past this, reading a set again is as quick as patching it.
MOST_PATCHED = 4 * batches.SIZE


@dataclass(frozen=True)
class _Kept:
    revision: int
    bits: NDArray[np.uint8]


class Snapshot:
    """The library as of one request. All its masks have the same length."""

    def __init__(self) -> None:
        self.clock = Clock.read()
        # Every photo has had a change, and that row stays when the photo goes.
        self.size = (Change.objects.order_by("-pk").values_list("pk", flat=True).first() or 0) + 1
        self._changes: dict[int, list[int] | None] = {}

    def of(self, photo_ids: Iterable[int]) -> Mask:
        mask = np.zeros(self.size, bool)
        ids = photo_ids if isinstance(photo_ids, np.ndarray) else np.fromiter(photo_ids, np.int64)
        mask[ids[ids < self.size]] = True
        return mask

    def mask(self, key: Hashable, rows: Rows, column: str = "photo_id") -> Mask:
        """The photos named in `column` of `rows`. The same `key` must always mean the same rows."""
        kept: _Kept | None = caches.MASKS.get(key)
        changed = self.changed_since(kept.revision) if kept else None
        if kept is None or changed is None:
            mask = self.of(rows().order_by().values_list(column, flat=True).iterator(20_000))
        else:
            mask = np.unpackbits(kept.bits, count=self.size).view(bool)
            if not changed:
                return mask
            members = batches.among(
                rows().order_by().values_list(column, flat=True), changed, column
            )
            mask = mask & ~self.of(changed) | self.of(members)
        caches.MASKS.put(key, _Kept(self.clock.revision, np.packbits(mask)))
        return mask

    def in_albums(self, album_ids: Iterable[int]) -> Mask:
        ids = tuple(sorted(album_ids))
        members = self.mask(("albums", ids), lambda: Membership.objects.filter(album__in=ids))
        return members & ~self._trashed()

    def visible_to(self, user: User) -> Mask:
        return self.owned_or_in(user, list(access.shared_album_ids(user)))

    def owned_or_in(self, user: User, album_ids: list[int]) -> Mask:
        own = self.mask(("owner", user.pk), lambda: Photo.objects.filter(owner=user), "pk")
        return own & ~self._trashed() | (self.in_albums(album_ids) if album_ids else False)

    def _trashed(self) -> Mask:
        return self.mask("trashed", lambda: Photo.objects.filter(trashed_at__isnull=False), "pk")

    def changed_since(self, revision: int) -> list[int] | None:
        """None if the set must be read again."""
        if revision >= self.clock.revision:
            return []
        if revision < self.clock.sweeping_revision:
            return None
        if revision not in self._changes:
            changes = Change.objects.filter(revision__gt=revision).values_list("photo", flat=True)
            ids = list(changes[:MOST_PATCHED])
            self._changes[revision] = ids if len(ids) < MOST_PATCHED else None
        return self._changes[revision]
