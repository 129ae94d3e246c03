"""The JPEGs made from a photo. None carries metadata."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import IO

from PIL import Image

from gallery.imaging import raw
from gallery.imaging.decoding import Size, decode
from gallery.imaging.facts import Facts, read_facts
from gallery.imaging.opening import open_photo

# Just under an eighth of a 12-megapixel photo, which JPEG decodes five times faster than in full.
THUMBNAIL_SIDES = (360, 1440)
# For a tile on a screen with two or three pixels to the point.
SHARP_SIDES = (720, 2880)
PREVIEW_SIDES = (1440, 4096)
# The encoder's input is 224 pixels square, so it loses nothing by reading the working JPEG.
WORKING_SIDES = (224, 896)
SAMPLE_SIDE = 512


@dataclass(frozen=True)
class Renditions:
    facts: Facts
    thumbnail: bytes
    working: bytes


def shrink_to(sides: Size, size: Size) -> Size:
    """The largest size of this shape within the shorter and longer of `sides`; never enlarged."""
    scale = min(1, sides[0] / min(size), sides[1] / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def inspect(file: IO[bytes]) -> Facts:
    """From the header alone, so it is quick, and says nothing of whether the pixels are whole."""
    if raw.is_raw(file):
        return raw.read_raw_facts(file)
    with open_photo(file) as image:
        return read_facts(image)


def render(file: IO[bytes]) -> Renditions:
    picture, facts = decode(file, partial(shrink_to, THUMBNAIL_SIDES))
    return Renditions(facts, encode(picture, quality=82), working_jpeg(picture))


def render_within(file: IO[bytes], sides: Size, quality: int = 86) -> bytes:
    return encode(picture_within(file, sides), quality=quality)


def picture_within(file: IO[bytes], sides: Size) -> Image.Image:
    return decode(file, partial(shrink_to, sides))[0]


def centre(file: IO[bytes]) -> Image.Image:
    """A sample of its brightness, exactly as it decodes. A JPEG's `info` has its quantisation."""
    picture = decode(file, lambda size: size)[0]
    left, top = (max(side - SAMPLE_SIDE, 0) // 16 * 8 for side in picture.size)
    right, bottom = min(left + SAMPLE_SIDE, picture.width), min(top + SAMPLE_SIDE, picture.height)
    sample = picture.crop((left, top, right, bottom)).convert("L")
    if not raw.is_raw(file):
        with open_photo(file) as image:
            sample.info["steps"] = getattr(image, "quantization", {}).get(0)
    return sample


def render_part(file: IO[bytes], box: Mapping[str, float]) -> bytes:
    """The working JPEG of `box`: x, y, width and height, as shares of the upright photo."""
    picture = picture_within(file, PREVIEW_SIDES)
    left = min(int(box["x"] * picture.width), picture.width - 1)
    top = min(int(box["y"] * picture.height), picture.height - 1)
    right = min(left + max(1, round(box["width"] * picture.width)), picture.width)
    bottom = min(top + max(1, round(box["height"] * picture.height)), picture.height)
    return working_jpeg(picture.crop((left, top, right, bottom)))


def working_jpeg(picture: Image.Image) -> bytes:
    """One scale and quality for every photo, so that texture and JPEG statistics compare."""
    shorter, longest = WORKING_SIDES
    scale = shorter / min(picture.size)
    width, height = (min(round(side * scale), longest) for side in picture.size)
    scaled = picture.resize((width, height), Image.Resampling.BICUBIC)
    return encode(scaled, quality=92, subsampling=0)


def encode(picture: Image.Image, **options: int) -> bytes:
    output = io.BytesIO()
    picture.save(output, "JPEG", **options)
    return output.getvalue()
