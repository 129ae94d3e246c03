"""Originals as a zip that is made while it is sent."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import PurePosixPath

from zipstream import ZipStream

from gallery.batches import batches
from gallery.models import Photo
from gallery.services import files

OFFLINE_LIST = "offline-photos.txt"


def in_order(photo_ids: Iterable[int]) -> Iterator[Photo]:
    for batch in batches(photo_ids):
        photos = Photo.objects.in_bulk(batch)
        yield from (photos[photo_id] for photo_id in batch if photo_id in photos)


def zipped(photo_ids: Iterable[int]) -> Iterator[bytes]:
    archive, offline = ZipStream(), []
    numbers = {OFFLINE_LIST: count(2)}
    for photo in in_order(photo_ids):
        try:
            original = files.open_original(photo)
        except files.OfflineError:
            offline.append(photo.filename)
            continue
        first = name = photo.filename.replace("\\", "_").strip(". ") or "photo"
        while name.casefold() in numbers:
            path = PurePosixPath(first)
            name = f"{path.stem} ({next(numbers[first.casefold()])}){path.suffix}"
        numbers[name.casefold()] = count(2)
        with original:
            archive.add(iter(lambda: original.read(2**20), b""), name, size=photo.size)  # noqa: B023
            yield from archive.all_files()
    if offline:
        archive.add("\n".join(offline), OFFLINE_LIST)
    yield from archive.finalize()
