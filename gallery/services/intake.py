"""Takes files into an album. Each is examined and stored, then a batch is recorded at once."""

import os
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from more_itertools import chunked

from gallery import limits
from gallery.batches import among
from gallery.imaging.facts import Facts
from gallery.imaging.opening import UnreadableError
from gallery.imaging.renditions import inspect
from gallery.models import Album, Import, ImportItem, LinkedFile, Membership, Photo
from gallery.services import files, junk, naming, sources
from gallery.services.changes import changing
from gallery.services.sources import Incoming
from gallery.signals import photos_pending
from gallery.storage import ORIGINALS
from gallery.text import storable

Outcome = ImportItem.Outcome

BATCH = 50
OTHER_NAMES = 20


@dataclass
class Arrival:
    incoming: Incoming
    item: ImportItem
    # As it would be recorded if it is new; None if the file is not a photo.
    photo: Photo | None = None
    keywords: tuple[str, ...] = ()
    link: LinkedFile | None = None


def receive(batch: Import, incoming: Iterable[Incoming]) -> Iterator[Arrival]:
    """In the order given, with zips replaced by their files. What is yielded is safely stored."""
    examined = map(partial(_examine, batch), sources.with_zips_opened(incoming))
    for arrivals in chunked(examined, BATCH):
        _record(batch.album, arrivals)
        yield from arrivals


def already_arrived(album: Album, stamps: Iterable[str]) -> set[str]:
    """The stamps of files that are in the album now."""
    items = ImportItem.objects.filter(
        batch__album=album, photo__memberships__album=album, photo__trashed_at=None
    )
    return set(among(items.values_list("stamp", flat=True), filter(None, stamps), "stamp"))


def _examine(batch: Import, incoming: Incoming) -> Arrival:
    path = storable(incoming.path)[-limits.PATH_LENGTH :]
    folder = PurePosixPath(path).parent.name.strip()[: limits.TAG_LENGTH]
    item = ImportItem(batch=batch, path=path, folder=folder, stamp=incoming.stamp)
    if reason := junk.by_name(path):
        item.outcome, item.reason = Outcome.SKIPPED, reason
        return Arrival(incoming, item)
    try:
        if incoming.size > limits.FILE_BYTES:
            raise UnreadableError(f"The file is larger than {limits.FILE_BYTES >> 20} MiB.")
        # Before reading, so that a file changed meanwhile is read again on the next run.
        link = _link(batch.album, incoming)
        with incoming.open() as file:
            facts = inspect(file)
            photo = _new_photo(batch.album, incoming, PurePosixPath(path).name, file, facts)
            if photo.stored:
                _store(photo, file)
    except UnreadableError as error:
        expected = junk.once_unreadable(path)
        item.outcome = Outcome.SKIPPED if expected else Outcome.REJECTED
        item.reason = expected or storable(str(error))
        return Arrival(incoming, item)
    return Arrival(incoming, item, photo, facts.keywords[: limits.TAGS_PER_PHOTO], link)


def _link(album: Album, incoming: Incoming) -> LinkedFile | None:
    if not incoming.link:
        return None
    stat, path = incoming.link.stat(), os.fsencode(incoming.link)
    return LinkedFile(
        album=album,
        path=path,
        size=stat.st_size,
        modified_ns=stat.st_mtime_ns,
        device=str(stat.st_dev),
    )


def _new_photo(album: Album, incoming: Incoming, name: str, file: IO[bytes], facts: Facts) -> Photo:
    digest, now = files.digest(file), timezone.now()
    return Photo(
        owner_id=album.owner_id,
        sha256=digest,
        key=f"{digest}-{secrets.token_hex(4)}",
        stored=not incoming.link,
        filename=name[-255:],
        title=facts.title[: limits.NAME_LENGTH],
        size=incoming.size,
        added_at=now,
        moment=facts.taken_at or now,
        **facts.columns(),
    )


def _store(photo: Photo, file: IO[bytes]) -> None:
    """Under the key of the owner's copy if there is one, which also mends a lost original."""
    twins = Photo.objects.filter(owner=photo.owner_id, sha256=photo.sha256, erasing=False)
    # A copy in the trash could be erased, files and all, before this one is recorded.
    twin = twins.filter(trashed_at=None).values_list("key", flat=True).first()
    photo.key = twin or photo.key
    if not (twin and default_storage.exists(files.name(ORIGINALS, twin))):
        default_storage.save(files.name(ORIGINALS, photo.key), File(file))


def _record(album: Album, arrivals: list[Arrival]) -> None:
    offered = [(arrival, arrival.photo) for arrival in arrivals if arrival.photo]
    twins = Photo.objects.filter(
        owner=album.owner_id, erasing=False, sha256__in=[new.sha256 for _, new in offered]
    )
    with changing(twins.values_list("pk", flat=True)) as edit:
        known, fresh = {photo.sha256: photo for photo in twins}, []
        for arrival, new in offered:
            photo = arrival.item.photo = known.setdefault(new.sha256, new)
            arrival.item.outcome = Outcome.ACCEPTED if photo is new else Outcome.DUPLICATE
            if photo is new:
                fresh.append(arrival)
            else:
                _absorb(photo, new)
        Photo.objects.bulk_create([arrival.photo for arrival in fresh if arrival.photo])
        edit.photo_ids.update(photo.pk for photo in known.values())
        naming.store_tags(
            (arrival.photo.pk, keyword[: limits.TAG_LENGTH])
            for arrival in fresh
            if arrival.photo
            for keyword in arrival.keywords
        )
        naming.index_words(edit.photo_ids)
        Membership.objects.bulk_create(
            [Membership(album=album, photo=photo, moment=photo.moment) for photo in known.values()],
            ignore_conflicts=True,
        )
        for arrival, new in offered:
            if arrival.link:
                arrival.link.photo = known[new.sha256]
        LinkedFile.objects.bulk_create([arrival.link for arrival, _ in offered if arrival.link])
        ImportItem.objects.bulk_create([arrival.item for arrival in arrivals])
        if offered:
            transaction.on_commit(lambda: photos_pending.send(Photo))


def _absorb(photo: Photo, twin: Photo) -> None:
    """Take what a second arrival of the same bytes adds: a name, a stored copy, a new life."""
    before = (photo.key, photo.stored, photo.trashed_at, len(photo.other_names))
    if (
        twin.filename not in (photo.filename, *photo.other_names)
        and len(photo.other_names) < OTHER_NAMES
    ):
        photo.other_names.append(twin.filename)
    if twin.stored and twin.key != photo.key:
        mine = photo.stored and default_storage.exists(files.name(ORIGINALS, photo.key))
        photo.key, spare = (photo.key, twin.key) if mine else (twin.key, photo.key)
        transaction.on_commit(partial(files.erase, spare), robust=True)
    photo.stored |= twin.stored
    if photo.trashed_at:
        # It was thrown out of its old albums, whose viewers should not see it again.
        photo.memberships.filter(album__trashed_at=None).delete()
        photo.trashed_at = None
    if photo.pk and before != (photo.key, photo.stored, photo.trashed_at, len(photo.other_names)):
        photo.save(update_fields=["key", "stored", "other_names", "trashed_at"])
