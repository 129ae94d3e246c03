"""Pictures with text in them."""

import random

from PIL import Image, ImageDraw, ImageFont

from tests import pictures

SIGN = ["Harbour Bakery", "Open until 1830", "Fresh bread daily"]
WORDS = (  # noqa: SIM905
    "anchor basket candle dragon engine forest garden hammer island jacket kettle ladder market "
    "needle orange pocket rabbit saddle ticket velvet window yellow"
).split()


def written(lines, size=(640, 400), height=40, at=(40, 60), on=None):
    picture = on or Image.new("RGB", size, (240, 238, 230))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(height)
    for number, line in enumerate(lines):
        draw.text((at[0], at[1] + 1.7 * height * number), line, fill=(25, 25, 35), font=font)
    return picture


def sign():
    return pictures.encoded(written(SIGN))


def prose(lines, words, seed=0):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=words)) for _ in range(lines)]
