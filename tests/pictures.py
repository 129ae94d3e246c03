"""Test photos: scikit-image's samples, and generated ones."""

import io
import random
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageDraw
from PIL.ExifTags import IFD, Base

FILES = {
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "astronaut": "astronaut.png",
    "rocket": "rocket.jpg",
    "motorcycle": "motorcycle_left.png",
    "brick": "brick.png",
    "grass": "grass.png",
    "galaxies": "hubble_deep_field.jpg",
    "page": "page.png",
}


@cache
def sample(name):
    image = Image.open(Path(skimage.data.data_dir) / FILES[name]).convert("RGB")
    image.thumbnail((480, 480))
    return image


def view(name, number=0):
    """Another shot of the same thing; number 0 is the whole sample."""
    image, chance = sample(name), random.Random(f"{name}{number}")
    if not number:
        return image.copy()
    left, top, right, bottom = (chance.uniform(0.02, 0.2) for _ in range(4))
    image = image.crop(
        [
            round(side * share)
            for side, share in zip(image.size * 2, (left, top, 1 - right, 1 - bottom), strict=True)
        ]
    )
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if number % 2 else image


def encoded(image, kind="JPEG", **options):
    output = io.BytesIO()
    image.save(output, kind, **({"quality": 90} if kind == "JPEG" else {}) | options)
    return output.getvalue()


@cache
def jpeg(name, number=0):
    return encoded(view(name, number))


def views(names, count):
    return {f"{name}-{number}": jpeg(name, number) for name in names for number in range(count)}


def exif(taken=None, **tags):
    data = Image.Exif()
    data.update({Base[name]: value for name, value in tags.items()})
    if taken:
        data.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = taken
    return data.tobytes()


def flat(colour, size=(160, 120)):
    return Image.new("RGB", size, colour)


def halves(top, bottom):
    image = flat(top)
    image.paste(bottom, (0, 60, 160, 120))
    return image


def blobs(seed, size=(160, 120)):
    chance = random.Random(seed)
    image = flat(tuple(chance.choices(range(256), k=3)), size)
    for _ in range(12):
        x, y, radius = chance.randrange(size[0]), chance.randrange(size[1]), chance.randrange(8, 40)
        ImageDraw.Draw(image).circle((x, y), radius, tuple(chance.choices(range(256), k=3)))
    return image


def with_inset(scene, thing, corner=(0.72, 0.7)):
    """A small `thing` pasted into a scene, a quarter as wide."""
    scene = scene.resize((480, 360))
    scene.paste(thing.resize((120, 100)), (round(480 * corner[0]), round(360 * corner[1])))
    return scene


def edits(image):
    """By name, what people do to a picture before they pass it on."""
    width, height = image.size
    framed = Image.new("RGB", (width + 120, height + 260), "#eee")
    framed.paste(image, (60, 110))
    ImageDraw.Draw(framed).text((60, 30), "9:41   Messages", "black", font_size=36)
    overprinted = image.convert("L").convert("RGB")
    ImageDraw.Draw(overprinted).text((10, 10), "GREETINGS FROM", "yellow", font_size=48)
    return {
        "cropped": image.crop((width // 5, height // 5, width * 4 // 5, height * 9 // 10)),
        "mirrored": image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
        "turned": image.transpose(Image.Transpose.ROTATE_90),
        "tilted": image.rotate(8, Image.Resampling.BICUBIC),
        "framed": framed,
        "overprinted": overprinted,
    }


def quadrants():
    """Red, green, blue and white, in reading order: it shows any turn or flip."""
    cells = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]], np.uint8)
    return Image.fromarray(cells).resize((120, 80), Image.Resampling.NEAREST)


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def write_folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def keyworded(image, *keywords, title=""):
    """A JPEG as an editor saves it: the same pixels, and XMP."""
    items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
    xmp = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
    <dc:title><rdf:Alt><rdf:li>{title}</rdf:li></rdf:Alt></dc:title>
    <dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject></rdf:Description></rdf:RDF>"""
    return encoded(image, xmp=xmp.encode())
