"""Deleting is two steps, and only the second loses anything."""

import time
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from gallery.batches import batches
from gallery.models import Album, Membership, Photo
from gallery.services import albums, files
from gallery.services.changes import changing, changing_many
from gallery.services.labels import note_change
from gallery.signals import photos_pending

RESTORED = "Restored photos"
ERASE_BATCH = 200
# A request erases for this long, and leaves the rest to the worker.
ERASE_SECONDS = 3


def trashed_albums(user: User) -> QuerySet[Album]:
    return Album.objects.filter(owner=user, trashed_at__isnull=False)


def trashed_photos(user: User) -> QuerySet[Photo]:
    return Photo.objects.filter(owner=user, trashed_at__isnull=False, erasing=False)


def discard_photos(photo_ids: Collection[int]) -> None:
    for batch in batches(photo_ids):
        with changing(batch):
            Photo.objects.filter(pk__in=batch, trashed_at=None).update(trashed_at=timezone.now())


def discard_album(album: Album) -> None:
    """The photos that no other album holds go with it. The shared time marks them as its own."""
    now = timezone.now()
    with changing_many(trashed_albums(album.owner)):
        albums.only_here(album).update(trashed_at=now)
        Album.objects.filter(pk=album.pk).update(trashed_at=now)


def restore_album(album: Album) -> None:
    """Brings back its photos too, except those that were deleted by themselves."""
    owner = album.owner
    with changing_many(Album.objects.filter(Q(pk=album.pk) | Q(pk__in=trashed_albums(owner)))):
        with_an_album = trashed_photos(owner).filter(
            trashed_at__in=trashed_albums(owner).values("trashed_at")
        )
        with_an_album.filter(memberships__album=album).update(trashed_at=None)
        Album.objects.filter(pk=album.pk).update(trashed_at=None)
    photos_pending.send(Photo)


def restore_photos(user: User, photo_ids: Collection[int]) -> None:
    """Into the albums they were in, or if none is left, into one for restored photos."""
    for batch in batches(photo_ids):
        with changing(batch):
            photos = trashed_photos(user).filter(pk__in=batch)
            homes = Membership.objects.filter(photo=OuterRef("pk"), album__trashed_at=None)
            if homeless := list(photos.filter(~Exists(homes))):
                shelters = Album.objects.filter(
                    owner=user, name=RESTORED, trashed_at=None, shares=None
                )
                album = shelters.first() or Album.objects.create(owner=user, name=RESTORED)
                Membership.objects.bulk_create(
                    Membership(album=album, photo=photo, moment=photo.moment) for photo in homeless
                )
            photos.update(trashed_at=None)
    photos_pending.send(Photo)


def empty(user: User) -> None:
    with changing() as edit:
        if trashed_photos(user).filter(labels__isnull=False).exists():
            note_change(edit.revision)
        trashed_photos(user).update(erasing=True)
        trashed_albums(user).delete()
    erase_marked(ERASE_SECONDS)


def erase_marked(seconds: float) -> None:
    """Files go before rows, so a crash in between leaves nothing that is not marked."""
    deadline = time.monotonic() + seconds
    while marked := dict(Photo.objects.filter(erasing=True).values_list("pk", "key")[:ERASE_BATCH]):
        for key in marked.values():
            files.erase(key)
        with changing(marked):
            Photo.objects.filter(pk__in=marked).delete()
        if time.monotonic() > deadline:
            return


def erase_library(user: User) -> None:
    """Once the user's deletion has been committed, which takes the rows."""
    keys = list(Photo.objects.filter(owner=user).values_list("key", flat=True))
    with changing_many(Album.objects.none()):
        transaction.on_commit(lambda: list(map(files.erase, keys)))
