"""Decodes a photo, no larger than needed, to upright 8-bit sRGB."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import IO

import numpy as np
from PIL import Image, ImageCms

from gallery.imaging import raw
from gallery.imaging.facts import TURNS, Facts, orientation, read_facts
from gallery.imaging.opening import UnreadableError, open_photo

Size = tuple[int, int]

NEAR_ENOUGH = 1.06
BACKGROUND = "white"
JPEG_END = b"\xff\xd9"


def decode(file: IO[bytes], fit: Callable[[Size], Size]) -> tuple[Image.Image, Facts]:
    """`fit` maps the full size to the size wanted, and must treat width and height alike."""
    if raw.is_raw(file):
        facts = raw.read_raw_facts(file)
        size = fit((facts.width, facts.height))
        return raw.develop(file, size).resize(size, Image.Resampling.BICUBIC, reducing_gap=3), facts
    with open_photo(file) as opened:
        size, is_jpeg = fit(opened.size), opened.format in {"JPEG", "MPO"}
        if not is_jpeg:
            opened.load()  # PNG may keep its metadata after the pixels.
        facts, turn = read_facts(opened), orientation(opened)
        image = _load_jpeg(opened, file, size) if is_jpeg else opened
        # JPEG's own reduction often lands a little above the size wanted, which will do.
        if is_jpeg and image.width <= NEAR_ENOUGH * size[0]:
            size = image.size
        small = _eight_bit(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
        picture = _to_srgb(small, image.info.get("icc_profile"))
    return (picture.transpose(TURNS[turn]) if turn in TURNS else picture), facts


def _load_jpeg(image: Image.Image, file: IO[bytes], size: Size) -> Image.Image:
    """A JPEG that lacks only its end marker is whole; one that lacks pixels is not."""
    try:
        image.draft(None, size)
        image.load()
    except OSError:
        file.seek(0)
        image = Image.open(io.BytesIO(file.read() + JPEG_END), formats=["JPEG"])
        image.draft(None, size)
        last_pixel = np.asarray(image)[-1, -1]
        # libjpeg paints missing blocks mid-grey, which is inverted in CMYK.
        if (last_pixel == (127 if image.mode == "CMYK" else 128)).all():
            raise UnreadableError("The file is cut short: part of the photo is missing.") from None
    return image


def _eight_bit(image: Image.Image) -> Image.Image:
    """In mode L, RGB, CMYK or RGBA."""
    if image.mode.startswith("I") or image.mode == "F":
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = 1 if image.mode == "F" else 65535
        grey = np.rint(values.clip(0) * (255 / max(white, values.max()))).astype(np.uint8)
        if "transparency" in image.info:
            grey[values == image.info["transparency"]] = 255
        return Image.fromarray(grey)
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in {"L", "RGB", "CMYK"} else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: object) -> Image.Image:
    colours = image.convert("RGB") if image.mode == "RGBA" else image
    transform = _transform(profile, colours.mode) if isinstance(profile, bytes) else None
    picture = transform.apply(colours) if transform else colours.convert("RGB")
    if image.mode == "RGBA":
        backdrop = Image.new("RGB", image.size, BACKGROUND)
        picture = Image.composite(picture, backdrop, image.getchannel("A"))
    picture.info = {}  # Nothing of the original's metadata may reach a rendition.
    return picture


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or is for another kind of image."""
    try:
        return ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # so that threads can share it
        )
    except (OSError, ImageCms.PyCMSError):
        return None
