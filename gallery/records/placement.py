"""How photos join albums, leave them, and go in and out of the trash.

Each function runs inside the caller's `changing`, on no more photos than one statement can name.
"""

from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from gallery.models import Album, Departure, Membership, Photo
from gallery.records import positions

TrashedFor = Photo.TrashedFor


def join(album: Album, photos: Iterable[Photo], sheltered: bool = False) -> None:
    members = [
        Membership(
            album=album, photo=photo, moment=photo.moment, position=position, sheltered=sheltered
        )
        for position, photo in enumerate(photos, positions.after_last(album.memberships.all()))
    ]
    Membership.objects.bulk_create(
        members,
        update_conflicts=True,
        update_fields=["sheltered"],
        unique_fields=["album", "photo"],
    )
    album.departures.filter(photo__in=[member.photo_id for member in members]).delete()


def leave(album: Album, photo_ids: Collection[int], file_gone: bool = False) -> None:
    """A photo that is in no other album goes to the trash."""
    members = album.memberships.filter(photo__in=photo_ids, photo__trashed_at=None)
    leaving = list(members.values_list("photo", flat=True))
    record_departures(album, leaving, file_gone)
    reason = TrashedFor.FILE_GONE if file_gone else TrashedFor.HOMELESS
    to_trash(homeless(Photo.objects.filter(pk__in=leaving)), reason)
    members.delete()


def record_departures(album: Album, photo_ids: Iterable[int], file_gone: bool) -> None:
    Departure.objects.bulk_create(
        [Departure(album=album, photo_id=pk, file_gone=file_gone) for pk in photo_ids],
        ignore_conflicts=True,
    )


def taken_out(album: Album) -> QuerySet[Departure, int]:
    """The ids of the photos that someone took out of it."""
    return album.departures.filter(file_gone=False).values_list("photo", flat=True)


def homeless(photos: QuerySet[Photo]) -> QuerySet[Photo]:
    """Those whose albums are all in the trash, or have been left."""
    homes = Membership.objects.filter(~_departed(), photo=OuterRef("pk"), album__trashed_at=None)
    return photos.filter(~Exists(homes))


def to_trash(photos: QuerySet[Photo], reason: str) -> None:
    photos.filter(trashed_at=None).update(trashed_at=timezone.now(), trashed_for=reason)


def from_trash(photos: QuerySet[Photo]) -> None:
    """Into all the albums they were in, but for any that they left."""
    Membership.objects.filter(_departed(), photo__in=photos).delete()
    photos.update(trashed_at=None, trashed_for="")


def _departed() -> Exists:
    """A condition on memberships."""
    return Exists(Departure.objects.filter(album=OuterRef("album"), photo=OuterRef("photo")))
