"""Emptying the trash, which leaves nothing of a photo but its `erasures`."""

import time
from contextlib import suppress

from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import OperationalError, connection, transaction
from django.db.models import CharField, Model, QuerySet
from django.db.models.functions import Cast

from gallery import disk, text_index
from gallery.importing import erasures, reports, seen
from gallery.labelling import labels
from gallery.media import files, loose_files
from gallery.models import Album, Label, Photo
from gallery.organising import trash
from gallery.records.changes import changing, changing_many
from gallery.signals import photos_erasing

BATCH = 200
# A request erases for this long, and leaves the rest to the worker.
REQUEST_SECONDS = 3
READERS_WAIT_MS = 2000


def empty_trash(user: User) -> None:
    disk.make_room(disk.RESERVE_BYTES)
    loose_files.sweep()
    with changing():
        _remove_traces(trash.trashed_photos(user), trash.trashed_albums(user))
        trash.trashed_photos(user).update(erasing=True)
        trash.trashed_albums(user).delete()
    if not erase_marked(REQUEST_SECONDS):
        flush_database_log()


def erase_marked(seconds: float) -> bool:
    """Files go before rows, so a crash between leaves nothing unmarked. False if none waited."""
    deadline, erased = time.monotonic() + seconds, False
    while marked := list(Photo.objects.filter(erasing=True)[:BATCH]):
        _remember(marked)
        for photo in marked:
            files.erase(photo.key)
        with changing(photo.pk for photo in marked) as edit:
            Photo.objects.filter(pk__in=edit.photo_ids).delete()
        erased = True
        if time.monotonic() > deadline and Photo.objects.filter(erasing=True).exists():
            break
    if erased:
        if not marked:
            _forget_terms()
        flush_database_log()
    return erased


def erase_library(user: User) -> None:
    """The files go once the user's deletion has been committed, which takes the rows."""

    def erase_files() -> None:
        with loose_files.noted() as note:
            for key in keys:
                note(key)
        _forget_terms()
        flush_database_log()

    with changing_many(Album.objects.none()):
        photos = Photo.objects.filter(owner=user)
        keys = list(photos.values_list("key", flat=True))
        _remove_traces(photos, Album.objects.filter(owner=user))
        transaction.on_commit(erase_files)


def flush_database_log() -> None:
    """SQLite's log holds old copies of the pages that were erased, until it is emptied."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            # All writers wait meanwhile. If a long read is in the way, upkeep tries again later.
            cursor.execute(f"PRAGMA busy_timeout={READERS_WAIT_MS}")
            with suppress(OperationalError):
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            cursor.execute(f"PRAGMA busy_timeout={usual}")


def _forget_terms() -> None:
    """This takes room, and a full disk must not stop the trash from being emptied."""
    with suppress(OperationalError), transaction.atomic():
        text_index.backend().compact()


def _remember(photos: list[Photo]) -> None:
    """Before their files go, since a picture's digest is of its working JPEG."""
    digests = [(photo.owner_id, digest) for photo in photos for digest in _digests(photo)]
    with changing():
        standing = Photo.objects.filter(pk__in=[photo.pk for photo in photos])
        owners = set(standing.values_list("owner", flat=True))
        erasures.remember(pair for pair in digests if pair[0] in owners)


def _digests(photo: Photo) -> list[str]:
    names = map(erasures.name_digest, (photo.filename, *photo.other_names))
    working = files.kept(photo, "working")
    return [photo.sha256, *([erasures.picture_digest(working), *names] if working else [])]


def _remove_traces(photos: QuerySet[Photo], albums: QuerySet[Album]) -> None:
    """Those that no foreign key takes along."""
    photos_erasing.send(Photo, photos=photos)
    labels.forget_photos(photos)
    reports.forget_names(photos)
    seen.forget_names(photos)
    named: list[QuerySet[Model]] = [photos, albums, Label.objects.filter(photo__in=photos)]
    for rows in named:
        LogEntry.objects.filter(
            content_type=ContentType.objects.get_for_model(rows.model),
            object_id__in=rows.values(text=Cast("pk", CharField())),
        ).delete()
