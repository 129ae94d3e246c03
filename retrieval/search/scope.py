"""The photos that one search may see."""

from collections.abc import Hashable, Sequence

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from gallery import access
from gallery.models import Membership, Photo
from retrieval.store.collection import Stored
from retrieval.store.snapshots import Snapshot


class Scope(Stored):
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
        super().__init__(snapshot, key, members)

    def photos(self) -> QuerySet[Photo]:
        """As a query, for the rare work that a mask cannot do."""
        members = Membership.objects.filter(album__in=self.albums).values("photo")
        return access.photos(self.user).filter(Q(pk__in=members) if self.albums else Q())
