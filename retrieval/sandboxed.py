"""What this app reads from users' own files. These functions run in the gallery's sandbox."""

import io
from typing import IO

import numpy as np
from PIL import Image

from gallery.imaging import memory
from gallery.imaging.decoding import Size, decode
from gallery.imaging.opening import NotAPhotoError, open_photo
from retrieval.engine.arrays import halves
from retrieval.engine.jpeg.categories import category_key
from retrieval.engine.jpeg.coefficients import read_luminance

# All of a JPEG's coefficients are held at once, twice over.
MOST_STREAM_PIXELS = 64_000_000
# All of a phone's usual photo, in which the smallest print on a sheet of paper is legible.
MOST_READ_PIXELS = 12_600_000


def stream_key(file: IO[bytes]) -> bytes:
    """Feature 1 of the file's own bit stream. Empty if it is no JPEG, or too large."""
    with open_photo(file) as image:
        pixels = image.width * image.height
        if image.format not in {"JPEG", "MPO"} or pixels > MOST_STREAM_PIXELS:
            return b""
        memory.reserve(3 * file.seek(0, io.SEEK_END) + 14 * pixels)
        file.seek(0)
        return halves(category_key(read_luminance(file.read()).blocks))


def picture_to_read(file: IO[bytes]) -> Image.Image:
    """Limited by its area and not its sides, so that a long screenshot stays legible."""

    def fit(size: Size) -> Size:
        scale = min(1, (MOST_READ_PIXELS / (size[0] * size[1])) ** 0.5)
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    return decode(file, fit)[0]


def mask(file: IO[bytes], side: int) -> np.ndarray:
    """(side, side) class numbers."""
    with open_photo(file) as image:
        if image.format != "PNG":
            raise NotAPhotoError("A mask must be a PNG.")
        memory.reserve(4 * image.width * image.height)
        values = np.atleast_3d(np.asarray(image.resize((side, side), Image.Resampling.NEAREST)))
    if values.shape[2] > 2 and (values[..., 1:3] != values[..., :1]).any():
        raise NotAPhotoError("A mask must be grey or indexed, with a class number per pixel.")
    return np.asarray(values[..., 0], int)
