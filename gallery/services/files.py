"""A photo's original and its renditions. A missing rendition is made again."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, Literal, cast, get_args

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from gallery.imaging import renditions
from gallery.models import Photo
from gallery.services.changes import changing
from gallery.storage import ORIGINALS

Rendition = Literal["thumbnails", "working", "previews"]
FOLDERS = (ORIGINALS, *get_args(Rendition))


class OfflineError(Exception):
    """The original is not where it was, perhaps only for now."""

    def __str__(self) -> str:
        return "The original file is offline. Is its drive plugged in?"


def name(folder: str, key: str) -> str:
    return f"{folder}/{key[:2]}/{key}"


def digest(file: IO[bytes]) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def open_original(photo: Photo) -> IO[bytes]:
    with suppress(FileNotFoundError):
        if photo.stored:
            return default_storage.open(name(ORIGINALS, photo.key))
    for path in _unchanged_links(photo):
        with suppress(OSError):
            return path.open("rb")
    raise OfflineError


def _render(photo: Photo) -> renditions.Renditions:
    """Decodes the original, once, for both the thumbnail and the working JPEG."""
    with open_original(photo) as original:
        made = renditions.render(original)
    _save("thumbnails", photo, made.thumbnail)
    _save("working", photo, made.working)
    # Some metadata lies after the pixels, where the upload did not look.
    if any(getattr(photo, name) != value for name, value in made.facts.columns().items()):
        moment = made.facts.taken_at or photo.moment
        with changing([photo.pk], counted=False):
            Photo.objects.filter(pk=photo.pk).update(moment=moment, **made.facts.columns())
            photo.memberships.update(moment=moment)
    return made


def _stored(photo: Photo, kind: Rendition) -> bytes:
    """Empty if there is none, or a crash left it cut short."""
    with suppress(FileNotFoundError), default_storage.open(name(kind, photo.key)) as file:
        if (jpeg := bytes(file.read())).endswith(b"\xff\xd9"):
            return jpeg
    return b""


def rendition(photo: Photo, kind: Rendition) -> bytes:
    if jpeg := _stored(photo, kind):
        return jpeg
    if kind != "previews":
        made = _render(photo)
        return made.working if kind == "working" else made.thumbnail
    try:
        with open_original(photo) as original:
            jpeg = renditions.render_preview(original)
    except OfflineError:
        return rendition(photo, "thumbnails")
    _save(kind, photo, jpeg)
    return jpeg


def erase(key: str) -> None:
    for folder in FOLDERS:
        default_storage.delete(name(folder, key))


def _save(kind: Rendition, photo: Photo, jpeg: bytes) -> None:
    default_storage.save(name(kind, photo.key), ContentFile(jpeg))


def _unchanged_links(photo: Photo) -> Iterator[Path]:
    """A file that has changed since it was indexed is another picture, perhaps a private one."""
    for link in photo.links.all():
        with suppress(OSError):
            path = Path(os.fsdecode(bytes(link.path)))
            if (path.stat().st_size, path.stat().st_mtime_ns) == (link.size, link.modified_ns):
                yield path
