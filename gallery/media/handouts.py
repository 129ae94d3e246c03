"""The file that someone gets who downloads a photo, or copies it."""

import io
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO

from gallery.media import decoder, files
from gallery.metadata import stripping
from gallery.models import Photo


@dataclass(frozen=True)
class Handout:
    file: IO[bytes]  # open, for the caller to close
    name: str
    media_type: str


def of(photo: Photo, with_location: bool) -> Handout:
    """The original itself, unless it says where it was taken to someone who may not know."""
    original = files.open_original(photo)
    whole = Handout(original, files.download_name(photo, original), photo.media_type)
    if with_location:
        return whole
    try:
        stripped = decoder.run(stripping.strip, original, photo.media_type)
    except BaseException:
        original.close()
        raise
    if not stripped:
        original.seek(0)
        return whole
    original.close()
    if stripped.is_converted:
        return Handout(
            io.BytesIO(stripped.content), f"{PurePosixPath(whole.name).stem}.jpg", "image/jpeg"
        )
    return Handout(io.BytesIO(stripped.content), whole.name, whole.media_type)


def as_jpeg(photo: Photo, longest: int) -> Handout:
    """It carries no metadata."""
    jpeg = io.BytesIO(files.jpeg_within(photo, longest))
    return Handout(jpeg, f"{PurePosixPath(photo.filename).stem}.jpg", "image/jpeg")
