"""The title and keywords that an editor has written into a file: XMP, IPTC or EXIF."""

from collections.abc import Mapping
from contextlib import suppress

from defusedxml import ElementTree
from PIL import Image, IptcImagePlugin
from PIL.ExifTags import Base

IPTC_TITLE, IPTC_KEYWORDS, IPTC_CAPTION = (2, 5), (2, 25), (2, 120)
XMP_NAMES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
}
# Cameras fill the description with their own name, which is nobody's title.
BOILERPLATE = (
    "digital camera",
    "sony dsc",
    "digital still",
    "dcim",
    "file written by",
    "exif_jpeg",
    "<digimax",
    "<kenox",
    "<samsung",
)


def read_captions(image: Image.Image, tags: Mapping[int, object]) -> tuple[str, tuple[str, ...]]:
    xmp, iptc = _xmp(image), _iptc(image)
    titles = [*xmp.get("title", []), *iptc.get(IPTC_TITLE, []), _windows(tags.get(Base.XPTitle))]
    captions = [
        *xmp.get("description", []),
        *iptc.get(IPTC_CAPTION, []),
        _utf8(tags.get(Base.ImageDescription)),
    ]
    titles += [text for text in captions if not any(mark in text.lower() for mark in BOILERPLATE)]
    # XMP is always Unicode, so where an editor wrote several copies, it is the one to trust.
    keywords = (
        xmp.get("subject")
        or iptc.get(IPTC_KEYWORDS)
        or _windows(tags.get(Base.XPKeywords)).split(";")
    )
    return next(filter(None, map(clean_text, titles)), ""), tuple(
        filter(None, map(clean_text, keywords))
    )


def clean_text(value: object) -> str:
    """Cameras pad text with NULs and leave rubbish after them."""
    text = value.partition("\0")[0] if isinstance(value, str) else ""
    return " ".join("".join(filter(str.isprintable, word)) for word in text.split())


def _xmp(image: Image.Image) -> dict[str, list[str]]:
    with suppress(Exception):
        root = ElementTree.fromstring(image.info["xmp"].strip(b"\0 \r\n"))
        return {
            name: [item.text or "" for item in root.iterfind(f".//dc:{name}/*/rdf:li", XMP_NAMES)]
            for name in ("title", "description", "subject")
        }
    return {}


def _iptc(image: Image.Image) -> dict[tuple[int, int], list[str]]:
    with suppress(Exception):
        fields = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        lists = {
            key: value if isinstance(value, list) else [value] for key, value in fields.items()
        }
        return {
            key: [(item or b"").decode(errors="replace") for item in items]
            for key, items in lists.items()
        }
    return {}


def _windows(value: object) -> str:
    return value.decode("utf-16-le", "replace") if isinstance(value, bytes) else ""


def _utf8(value: object) -> str:
    """Pillow reads EXIF text as Latin-1, and editors write UTF-8."""
    return (
        value.encode("latin-1", "replace").decode(errors="replace")
        if isinstance(value, str)
        else ""
    )
