"""The photos that one search may see, as the engine's `Collection`."""

from collections.abc import Hashable, Sequence

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from gallery import access
from gallery.models import Membership, Photo
from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.space import Points
from retrieval.store import index, masks, samples, signatures
from retrieval.store.snapshots import Snapshot


class Scope:
    """Access is decided here, before any statistic is taken and anything is ranked."""

    def __init__(self, snapshot: Snapshot, user: User, album_ids: Sequence[int] = ()) -> None:
        key: Hashable
        self.user = user
        self.albums: list[int] = []
        if album_ids:
            visible = access.albums(user).filter(pk__in=album_ids)
            self.albums = sorted(visible.values_list("pk", flat=True))
            key, members = tuple(self.albums), snapshot.in_albums(self.albums)
        else:
            key, members = user.pk, snapshot.visible_to(user)
        self.members: Mask = members & masks.signed(snapshot)
        self.revision = snapshot.clock.revision
        self.held = samples.of(key, self.members, self.revision)
        self.space = self.held.space
        self.sample = self.held.sample

    def photos(self) -> QuerySet[Photo]:
        """As a query, for the rare work that a mask cannot do."""
        members = Membership.objects.filter(album__in=self.albums).values("photo")
        return access.photos(self.user).filter(Q(pk__in=members) if self.albums else Q())

    def points(self, ids: Ints) -> Points:
        if all(photo in self.held.rows for photo in ids.tolist()):
            return self.held.points(ids)
        return self.space.place(signatures.vectors(ids))

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        return index.nearest(probe, self.space, allowed, count, self.revision)
