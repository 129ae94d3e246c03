"""Paging through an album, a person's own photos, or their favourites."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from django.contrib.auth.models import User
from django.db.models import QuerySet

from gallery import access
from gallery.batches import in_order
from gallery.models import Album, Photo
from gallery.organising import browsing

PAGE = 120
Rows = TypeVar("Rows", bound=QuerySet[Any])


@dataclass(frozen=True)
class Listing:
    """In the album's order, or else newest first. Any page is as quick as the first."""

    user: User
    album: Album | None = None
    folder: str = ""  # of the album; it is in order of date, and costs more as it grows
    favourites: bool = False

    @property
    def key(self) -> str:
        """The attribute of a photo by which it sorts, before its id."""
        is_by_hand = self.album and self.album.order == Album.Order.BY_HAND and not self.folder
        return "position" if is_by_hand else "moment"

    def anchor(
        self, after: int | None = None, moment: datetime | None = None, position: int | None = None
    ) -> Photo | None:
        """Where an earlier page ended. With its `key`, that photo need no longer exist."""
        if after is None:
            return None
        if (given := {"moment": moment, "position": position}[self.key]) is not None:
            setattr(gone := Photo(pk=after), self.key, given)
            return gone
        own = Photo.objects.filter(pk=after, owner=self.user).first()
        return own or access.photo(self.user, after)

    def after(self, photo: Photo | None, count: int = PAGE, backwards: bool = False) -> list[Photo]:
        if self.album is None:
            photos = Photo.objects.filter(owner=self.user, trashed_at=None)
            if self.favourites:
                photos = access.photos(self.user).filter(favourites__user=self.user)
            return list(self._from(photos, "id", photo, backwards)[:count])
        if self.folder:
            below = browsing.photos_in(self.album, self.folder)
            # Only ids are sorted, since whole rows take several times as long.
            ids = self._from(below, "id", photo, backwards).values_list("pk", flat=True)[:count]
            return list(in_order(Photo, ids))
        members = self.album.memberships.filter(photo__trashed_at=None).select_related("photo")
        if photo and self.key == "position" and photo.position is None:
            photo.position = members.filter(photo=photo).values_list("position", flat=True).first()
        page = list(self._from(members, "photo_id", photo, backwards)[:count])
        for member in page:
            member.photo.position = member.position
        return [member.photo for member in page]

    def _from(self, rows: Rows, id_field: str, start: Photo | None, backwards: bool) -> Rows:
        rises = backwards != bool(self.album and self.album.order != Album.Order.NEWEST)
        onwards, behind, sign = ("gte", "lte", "") if rises else ("lte", "gte", "-")
        if start and (value := getattr(start, self.key)) is not None:
            passed = {self.key: value, f"{id_field}__{behind}": start.pk}
            rows = rows.filter(**{f"{self.key}__{onwards}": value}).exclude(**passed)
        return rows.order_by(f"{sign}{self.key}", f"{sign}{id_field}")
