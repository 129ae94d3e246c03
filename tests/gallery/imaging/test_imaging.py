import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import IFDRational

from gallery.imaging.opening import UnreadableError
from gallery.imaging.renditions import PREVIEW_SIDES, inspect, render, render_within
from gallery.metadata import embedded
from tests import described, pictures
from tests.pictures import encoded, exif, quadrants

T = Image.Transpose
UPRIGHT = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)]
# How a camera stores an upright picture under each orientation.
STORED = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}
JPEG = encoded(quadrants())


def seen(data):
    return Image.open(io.BytesIO(render(io.BytesIO(data)).thumbnail))


def facts(data):
    return inspect(io.BytesIO(data))


def corners(image):
    return np.array(
        [
            image.getpixel((image.width * x // 4, image.height * y // 4))
            for y in (1, 3)
            for x in (1, 3)
        ]
    )


def assert_upright(data, size=(120, 80)):
    assert (facts(data).width, facts(data).height) == seen(data).size == size
    assert corners(seen(data)) == pytest.approx(np.array(UPRIGHT), abs=30)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_each_orientation_is_applied_exactly_once(kind, orientation):
    stored = quadrants().transpose(STORED[orientation]) if orientation > 1 else quadrants()
    assert_upright(encoded(stored, kind, exif=exif(Orientation=orientation)))


def with_segment(marker, payload):
    return JPEG[:2] + marker + struct.pack(">H", len(payload) + 2) + payload + JPEG[2:]


ORDINARY = {
    "progressive": encoded(quadrants(), progressive=True),
    "cmyk": encoded(quadrants().convert("CMYK")),
    "mpo": encoded(quadrants(), "MPO", save_all=True, append_images=[pictures.flat("black")]),
    "gain map": encoded(
        quadrants(),
        "MPO",
        save_all=True,
        append_images=[Image.new("L", (30, 20))],
        xmp=b'<x hdrgm:Version="1.0"/>',
    ),
    "motion photo": JPEG + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 50,
    "stray bytes": JPEG.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1),
    "no end marker": JPEG[:-2],
    "progressive, no end marker": encoded(quadrants(), progressive=True)[:-2],
    "damaged exif": with_segment(b"\xff\xe1", b"Exif\0\0II*\0\xff\xff\xff\x7fnonsense"),
    "damaged profile": encoded(quadrants(), icc_profile=b"not a profile"),
    "orientation 0": encoded(quadrants(), exif=exif(Orientation=0)),
    "gif": encoded(
        quadrants(), "GIF", save_all=True, append_images=[pictures.flat("black", (120, 80))]
    ),
    "bmp": encoded(quadrants(), "BMP"),
    "palette png": encoded(quadrants().quantize(), "PNG"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_files_as_cameras_and_editors_write_them_look_right(name):
    assert_upright(ORDINARY[name])


def test_a_grey_jpeg_stays_grey():
    assert seen(encoded(Image.new("L", (9, 9), 77))).getpixel((4, 4)) == (77, 77, 77)


@pytest.mark.parametrize(
    ("kind", "order"), [("PNG", "<u2"), ("TIFF", "<u2"), ("TIFF", ">u2"), ("HEIF", "<u2")]
)
def test_sixteen_bits_are_scaled_not_clipped(kind, order):
    image = Image.fromarray(np.full((64, 64), 0x4000, order))
    assert seen(encoded(image, kind)).getpixel((9, 9)) == pytest.approx((64, 64, 64), abs=2)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGBA", "PNG"),
        ("LA", "PNG"),
        ("RGBA", "WEBP"),
        ("RGBA", "GIF"),
        ("RGBA", "TIFF"),
        ("RGBA", "AVIF"),
        ("RGBA", "HEIF"),
    ],
)
def test_transparency_lies_on_white(mode, kind):
    image = Image.new("RGBA", (64, 64), (0, 0, 0, 0))
    image.paste((0, 0, 0, 255), (0, 32, 64, 64))
    assert corners(seen(encoded(image.convert(mode), kind)))[:, 0] == pytest.approx(
        [255, 255, 0, 0], abs=4
    )


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_an_icc_profile_is_converted_to_srgb(kind):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = (
        srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    )
    data = encoded(pictures.flat((200, 0, 0)), kind, icc_profile=red_and_blue_swapped)
    assert seen(data).getpixel((9, 9)) == pytest.approx((0, 0, 200), abs=6)


@pytest.mark.parametrize(
    ("size", "thumbnail"),
    [
        ((1, 1), (1, 1)),
        ((800, 37_000), (31, 1440)),
        ((16_320, 12_288), (478, 360)),
        ((5000, 1), (1440, 1)),
    ],
)
def test_extreme_sizes_keep_their_shape(size, thumbnail):
    made = render(io.BytesIO(encoded(Image.new("L", size, 90))))
    assert (made.facts.width, made.facts.height) == size
    assert Image.open(io.BytesIO(made.thumbnail)).size == thumbnail
    assert min(Image.open(io.BytesIO(made.working)).size) == 224


def dng(orientation):
    red, green, blue = np.moveaxis(
        np.asarray(
            quadrants().resize((240, 160)).transpose(STORED[orientation])
            if orientation > 1
            else quadrants().resize((240, 160))
        ),
        2,
        0,
    )
    mosaic = green.astype(np.uint16)
    mosaic[::2, ::2], mosaic[1::2, 1::2] = red[::2, ::2], blue[1::2, 1::2]
    xyz_to_srgb = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (Base.Make, "s", 0, "Acme"),
        (Base.Model, "s", 0, "One"),
        (Base.Orientation, "H", 1, orientation),
        (Base.CFARepeatPatternDim, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (Base.DNGVersion, "B", 4, (1, 4, 0, 0)),
        (Base.WhiteLevel, "H", 1, 4080),
        (Base.ColorMatrix1, "2i", 9, [n for value in xyz_to_srgb for n in (value, 10000)]),
        (Base.AsShotNeutral, "2I", 3, [1] * 6),
    ]
    tifffile.imwrite(
        output := io.BytesIO(), mosaic * 16, photometric="cfa", extratags=tags, metadata=None
    )
    return output.getvalue()


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_camera_raw_is_developed_upright(orientation):
    assert_upright(data := dng(orientation), (240, 160))
    assert embedded.read(io.BytesIO(data))["camera"] == "Acme One"


def test_a_scanners_tiff_is_not_taken_for_raw():
    data = encoded(quadrants(), "TIFF", exif=exif(Make="Canon", Model="CanoScan"))
    assert facts(data).media_type == "image/tiff"
    assert_upright(data)


def test_nuls_and_undefined_numbers_fail_nothing():
    data = encoded(
        quadrants(),
        exif=exif(
            Make="NIKON CORPORATION\0\0", Model="NIKON D70\0x\x01", XResolution=IFDRational(0, 0)
        ),
    )
    assert embedded.read(io.BytesIO(data))["camera"] == "NIKON D70"
    assert_upright(data)


def test_renditions_carry_no_metadata():
    tags = Image.Exif()
    tags.get_ifd(IFD.GPSInfo).update({1: "N", 2: (48.0, 51.0, 30.0)})
    original = encoded(quadrants(), exif=tags, xmp=described.xmp(title="Café"), comment="48.85N")
    made = render(io.BytesIO(original))
    for rendition in (
        made.thumbnail,
        made.working,
        render_within(io.BytesIO(original), PREVIEW_SIDES),
    ):
        assert [marker for marker, _ in Image.open(io.BytesIO(rendition)).applist] == ["APP0"]


def png_claiming(width, height):
    data = bytearray(encoded(quadrants(), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"<svg/>", "not a photo"),
        (pictures.jpeg("cat")[:9000], "cut short"),
        (encoded(pictures.sample("cat"), "PNG")[:9000], "damaged"),
        (png_claiming(60_000, 60_000), "256 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_gets_its_reason(data, reason):
    with pytest.raises(UnreadableError, match=reason):
        render(io.BytesIO(data))


@given(st.sampled_from(sorted(ORDINARY)), st.integers(0, 400), st.binary(min_size=1, max_size=3))
def test_damage_gives_a_picture_or_a_reason_and_nothing_else(name, place, noise):
    data = ORDINARY[name][:place] + noise + ORDINARY[name][place + len(noise) :]
    try:
        assert seen(data).mode == "RGB"
    except UnreadableError as error:
        assert str(error).endswith(".")
