from pathlib import Path

import pytest
import skimage.data
from PIL import Image

from retrieval.engine.geometry import Picture, fit
from tests import pictures


def picture(image):
    return Picture.read(pictures.encoded(image, quality=75))


@pytest.mark.parametrize("name", ["coffee", "astronaut", "motorcycle"])
def test_every_edit_is_the_same_picture_as_its_source_and_no_other(name):
    source, other = picture(pictures.sample(name)), picture(pictures.sample("cat"))
    for how, edited in pictures.edits(pictures.sample(name)).items():
        assert fit(picture(edited), source).is_same_picture, how
        assert fit(picture(edited), other).agreement < 0.1, how


def test_another_shot_of_the_same_scene_is_not():
    left, right = (
        picture(Image.open(Path(skimage.data.data_dir) / f"motorcycle_{side}.png"))
        for side in ("left", "right")
    )
    assert not fit(left, right).is_same_picture


@pytest.mark.parametrize("size", [(1, 1), (1440, 3), (30, 1440), (480, 360)])
def test_a_blank_or_a_sliver_fits_nothing(size):
    blank, cat = picture(pictures.flat("grey", size)), picture(pictures.sample("cat"))
    assert not any(fit(*pair).agreement for pair in [(blank, cat), (cat, blank), (blank, blank)])
