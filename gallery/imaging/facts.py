"""What a photo's header says about it. Odd metadata is passed over, never an error."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from gallery.imaging.captions import clean_text, read_captions

EXIF_DATE = re.compile(r"(\d{4})\D(\d\d?)\D(\d\d?)(?:\D+(\d\d?)\D(\d\d)\D(\d\d))?")
FIRST_PHOTOGRAPH_YEAR = 1826
CAMERA_LENGTH = 120

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Facts:
    width: int  # as seen upright
    height: int
    media_type: str
    taken_at: datetime | None  # the camera's wall clock, labelled UTC
    camera: str
    title: str = ""
    keywords: tuple[str, ...] = ()

    def columns(self) -> dict[str, Any]:
        """What only the file can say; its owner may change the title and keywords."""
        return {
            name: value for name, value in vars(self).items() if name not in {"title", "keywords"}
        }


def read_facts(image: Image.Image) -> Facts:
    tags = read_tags(image)
    size = image.size[::-1] if orientation(image) > 4 else image.size
    media_type = "image/jpeg" if image.format == "MPO" else Image.MIME[image.format or ""]
    return facts_from(tags, size, media_type, *read_captions(image, tags))


def facts_from(
    tags: dict[int, object],
    size: tuple[int, ...],
    media_type: str,
    title: str = "",
    keywords: tuple[str, ...] = (),
) -> Facts:
    make, model = clean_text(tags.get(Base.Make)), clean_text(tags.get(Base.Model))
    # Most models repeat the make: "NIKON CORPORATION", "NIKON D70".
    repeats = model.lower().startswith(make.lower().partition(" ")[0])
    return Facts(
        title=title,
        keywords=keywords,
        width=size[0],
        height=size[1],
        media_type=media_type,
        taken_at=_date(tags.get(Base.DateTimeOriginal)) or _date(tags.get(Base.DateTimeDigitized)),
        camera=(model if repeats else f"{make} {model}").strip()[:CAMERA_LENGTH],
    )


def read_tags(image: Image.Image) -> dict[int, object]:
    tags: dict[int, object] = {}
    with suppress(Exception):
        # The base method, since PNG's own decodes the whole picture first.
        exif = Image.Image.getexif(image)
        tags.update(exif)
        tags.update(exif.get_ifd(IFD.Exif))
    return tags


def orientation(image: Image.Image) -> int:
    """The EXIF orientation still to apply. The TIFF and HEIF decoders apply it themselves."""
    value = None if image.format in {"TIFF", "HEIF"} else read_tags(image).get(Base.Orientation)
    return value if isinstance(value, int) and value in TURNS else 1


def _date(value: object) -> datetime | None:
    if found := EXIF_DATE.match(clean_text(value)):
        year, month, day, hour, minute, second = map(int, found.groups("0"))
        with suppress(ValueError):
            if year >= FIRST_PHOTOGRAPH_YEAR:
                return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    return None
