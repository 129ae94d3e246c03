"""Photos as a zip that is made while it is sent."""

import io
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import PurePosixPath

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Exists
from zipstream import ZipStream

from gallery import access, accounts
from gallery.batches import in_order
from gallery.imaging.opening import UnreadableError
from gallery.media import files, handouts
from gallery.metadata import xmp_export
from gallery.metadata.reconciling import Source
from gallery.models import Photo
from gallery.records import describing

OFFLINE_LIST = "offline-photos.txt"


def zipped(
    user: User,
    photo_ids: Collection[int],
    sidecars: bool = False,
    size: int | None = None,
    numbered: bool = False,
) -> Iterator[bytes]:
    """With a `size`, as JPEGs of that longer side. `numbered` names sort in the order given."""
    archive, offline, withdrawn = ZipStream(), [], len(photo_ids)
    numbers = {OFFLINE_LIST: count(2)}
    for photo in while_visible(user, photo_ids):
        withdrawn -= 1
        with_location = access.sees_place(user, photo)
        try:
            handout = handouts.as_jpeg(photo, size) if size else handouts.of(photo, with_location)
        except (files.OfflineError, UnreadableError):
            offline.append(photo.filename)
            continue
        place = f"{len(photo_ids) - withdrawn:0{max(len(str(len(photo_ids))), 3)}} " * numbered
        first = name = place + (handout.name.replace("\\", "_").strip(". ") or "photo")
        while name.casefold() in numbers:
            path = PurePosixPath(first)
            name = f"{path.stem} ({next(numbers[first.casefold()])}){path.suffix}"
        numbers[name.casefold()] = count(2)
        with handout.file as original:
            length = original.seek(0, io.SEEK_END)
            original.seek(0)
            archive.add(iter(partial(original.read, 2**18), b""), name, size=length)
            if sidecars:
                archive.add(sidecar(photo, with_location), f"{name}.xmp")
            yield from archive.all_files()
    if withdrawn:
        offline.append(f"{withdrawn} more were deleted, or no longer shared, when their turn came.")
    if offline:
        archive.add("\n".join(offline), OFFLINE_LIST)
    yield from archive.finalize()


def sidecar(photo: Photo, with_location: bool) -> bytes:
    said = describing.as_statement(photo, with_location)
    typed = describing.of(photo).statements.get(Source.TYPED, {})
    return xmp_export.write(said, [name for name in typed if name in said and not typed[name]])


def while_visible(user: User, photo_ids: Iterable[int]) -> Iterator[Photo]:
    """A download can last for hours, so access is asked for each photo when its turn comes."""
    visible = access.photos(user).filter(Exists(accounts.unchanged(user))).values("id")
    # Built once, since building it takes twenty times as long as running it.
    sql, parameters = visible.query.sql_with_params()
    for photo in in_order(Photo, photo_ids):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT 1 FROM ({sql}) visible WHERE id = %s", [*parameters, photo.pk])
            is_visible = cursor.fetchall()
        if is_visible:
            yield photo
