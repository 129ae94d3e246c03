"""A photo's original and its renditions. A missing rendition is made again."""

import errno
import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Literal, cast, get_args

from django.core.files.base import ContentFile
from django.core.files.storage import Storage, default_storage

from gallery import disk
from gallery.batches import among
from gallery.imaging import renditions
from gallery.imaging.facts import Facts
from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, roots
from gallery.metadata import embedded, format_1
from gallery.metadata.values import Statement
from gallery.models import LinkedFile, Photo
from gallery.models.jobs import Status
from gallery.records.changes import changing
from gallery.storage import ORIGINALS

Fault = Literal["", "missing", "damaged"]
Rendition = Literal["thumbnails", "working", "sharp", "previews"]
FOLDERS = (ORIGINALS, *get_args(Rendition))
# Made when first asked for: their sides, and their quality.
ON_DEMAND: dict[Rendition, tuple[tuple[int, int], int]] = {
    "sharp": (renditions.SHARP_SIDES, 78),
    "previews": (renditions.PREVIEW_SIDES, 86),
}
PRINT_QUALITY = 92
# Files looked at side by side, since a bucket takes a round trip for each.
CHECKERS = 8


class OfflineError(Exception):
    """The original is not where it was, perhaps only for now."""


OFFLINE = "The original file is offline, or has changed since its folder was imported."
HOW_TO_MEND = "To mend a photo, its owner uploads a good copy of the file again."
MISSING = "The original file is missing. Upload it again to mend this photo."


def name(folder: str, key: str) -> str:
    return f"{folder}/{key[:2]}/{key}"


def digest(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def open_original(photo: Photo) -> IO[bytes]:
    with suppress(FileNotFoundError):
        if photo.stored:
            return default_storage.open(name(ORIGINALS, photo.key))
    for path in current_paths(photo):
        with suppress(OSError):
            return roots.open_file(path)
    raise OfflineError(MISSING if photo.stored else OFFLINE)


def download_name(photo: Photo, original: IO[bytes]) -> str:
    """What is left of a damaged original is still handed out, but never as if it were whole."""
    is_whole = original.seek(0, os.SEEK_END) == photo.size and not photo.damaged
    original.seek(0)
    return photo.filename if is_whole else f"DAMAGED {photo.filename}"


def is_at_hand(photo: Photo) -> bool:
    return (photo.stored and not fault_in(photo, photo.damaged)) or any(current_paths(photo))


def fault_in(photo: Photo, checksum: bool, storage: Storage = default_storage) -> Fault:
    """What is wrong with the stored original. Without `checksum`, only its size is looked at."""
    try:
        if storage.size(stored := name(ORIGINALS, photo.key)) != photo.size:
            return "damaged"
        if checksum:
            with storage.open(stored) as file:
                return "" if digest(file) == photo.sha256 else "damaged"
    except FileNotFoundError:
        return "missing"
    except OSError as error:
        if error.errno not in {errno.EIO, errno.EACCES}:
            raise
        return "damaged"
    return ""


def complaint(photo: Photo, fault: Fault) -> str:
    return f"Photo {photo.pk}, {photo.filename}: its original is {fault}."


def record_fault(photo: Photo, fault: Fault) -> None:
    """Unless the photo has been given another original meanwhile."""
    if photo.damaged != bool(fault):
        Photo.objects.filter(pk=photo.pk, key=photo.key).update(damaged=bool(fault))


def render(photo: Photo) -> renditions.Renditions:
    """Decodes the original, once, for both the thumbnail and the working JPEG."""
    with open_original(photo) as original:
        return decoder.run(renditions.render, original)


def keep(photo: Photo, jpegs: dict[Rendition, bytes]) -> None:
    for kind, jpeg in jpegs.items():
        default_storage.save(name(kind, photo.key), ContentFile(jpeg))


def discard(photo: Photo, kind: Rendition) -> None:
    default_storage.delete(name(kind, photo.key))


def record_facts(photo: Photo, facts: Facts) -> None:
    """A PNG may say only after its pixels, where the upload did not look, that it is turned."""
    if any(getattr(photo, name) != value for name, value in vars(facts).items()):
        with changing([photo.pk], counted=False):
            Photo.objects.filter(pk=photo.pk, key=photo.key).update(**vars(facts))


def statement_of(original: IO[bytes]) -> Statement:
    """Metadata that defeats its reader counts as absent, and does not fail the photo."""
    with suppress(UnreadableError):
        return decoder.run(embedded.read, original)
    return {}


def as_format_1(original: IO[bytes]) -> Statement | None:
    with suppress(UnreadableError):
        return decoder.run(format_1.read, original)
    return None


def kept(photo: Photo, kind: Rendition) -> bytes:
    """Empty if there is none, or a crash left it cut short."""
    with suppress(FileNotFoundError), default_storage.open(name(kind, photo.key)) as file:
        if (jpeg := bytes(file.read())).endswith(b"\xff\xd9"):
            return jpeg
    return b""


def rendition(photo: Photo, kind: Rendition) -> bytes:
    if jpeg := kept(photo, kind):
        return jpeg
    if photo.status == Status.FAILED and photo.error not in {OFFLINE, MISSING}:
        raise UnreadableError(photo.error)  # Each further try could take minutes.
    jpegs: dict[Rendition, bytes]
    if kind in ON_DEMAND:
        try:
            with open_original(photo) as original:
                jpegs = {kind: decoder.run(renditions.render_within, original, *ON_DEMAND[kind])}
        except (OfflineError, UnreadableError):
            return rendition(photo, "thumbnails")
    else:
        made = render(photo)
        jpegs = {"thumbnails": made.thumbnail, "working": made.working}
        record_facts(photo, made.facts)
    try:
        keep(photo, jpegs)
    except OSError as error:
        if not disk.is_full(error):
            raise
    erase_unclaimed([photo.key])  # It may have been erased while it was decoded.
    return jpegs[kind]


def jpeg_within(photo: Photo, longest: int) -> bytes:
    """From the original, never enlarged, and not kept."""
    with open_original(photo) as original:
        return decoder.run(renditions.render_within, original, (longest, longest), PRINT_QUALITY)


def erase(key: str) -> None:
    for folder in FOLDERS:
        default_storage.delete(name(folder, key))


def unclaimed(keys: Collection[str]) -> set[str]:
    """Those that no photo has. A key starts with its photo's digest, which has an index."""
    claimed = Photo.objects.filter(erasing=False).values_list("key", flat=True)
    return set(keys).difference(among(claimed, {key[:64] for key in keys}, "sha256"))


def erase_unclaimed(keys: Collection[str]) -> None:
    for key in unclaimed(keys):
        erase(key)


def path_of(link: LinkedFile) -> Path:
    return Path(os.fsdecode(bytes(link.path)))


def is_current(link: LinkedFile) -> bool:
    """A file that has changed since it was indexed may be another picture, and a private one."""
    try:
        stat = path_of(link).stat()
    except OSError:
        return False
    return (stat.st_size, stat.st_mtime_ns) == (link.size, link.modified_ns)


def current_paths(photo: Photo) -> Iterator[Path]:
    return (path_of(link) for link in photo.links.all() if is_current(link))
