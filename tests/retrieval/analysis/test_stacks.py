from pathlib import Path

import pytest
import skimage.data
from more_itertools import map_reduce
from PIL import Image

from tests import pictures
from tests.people import ids, work


@pytest.fixture(autouse=True)
def stacking(settings):
    settings.STACKS = True


def shot(side, taken, camera="Acme"):
    image = Image.open(Path(skimage.data.data_dir) / f"motorcycle_{side}.png")
    return pictures.encoded(image, exif=pictures.exif(f"2020:01:01 12:00:{taken}", Model=camera))


def stacks(person, album):
    by_stack = map_reduce(album, lambda name: person.photo(album[name])["stack"])
    return sorted(sorted(names) for stack, names in by_stack.items() if stack and len(names) > 1)


def test_copies_edits_and_bursts_stack_and_the_api_lists_them_all(owner, other):
    coffee = pictures.sample("coffee")
    files = {
        "coffee": pictures.encoded(coffee),
        "smaller": pictures.encoded(coffee.reduce(2), "PNG"),
        "cropped": pictures.encoded(pictures.edits(coffee)["cropped"]),
        "left": shot("left", "00"),
        "right": shot("right", "01"),
        # At the same moment, but of something else.
        "cat": pictures.encoded(
            pictures.sample("cat"), exif=pictures.exif("2020:01:01 12:00:01", Model="Acme")
        ),
    }
    theirs = other.album({"coffee": files["coffee"]})
    album = owner.album(files)
    assert stacks(owner, album) == [["coffee", "cropped", "smaller"], ["left", "right"]]
    assert other.photo(theirs["coffee"])["stack"] not in {
        None,
        owner.photo(album["coffee"])["stack"],
    }
    assert sorted(ids(owner.search(text="coffee"))) == sorted(album.values())
    doubtful = {
        each["id"] for group in owner.get("duplicates/")["results"] for each in group["photos"]
    }
    assert not doubtful & {album["cropped"], album["left"], album["right"]}


@pytest.mark.parametrize("second", [{"taken": "30"}, {"taken": "01", "camera": "Another"}])
def test_shots_of_one_scene_at_another_time_or_by_another_camera_stay_apart(owner, second):
    album = owner.album({"left": shot("left", "00"), "right": shot("right", **second)})
    assert stacks(owner, album) == []


def test_an_existing_library_is_stacked_and_a_later_edit_joins(owner, settings):
    settings.STACKS = False
    edits = {
        how: pictures.encoded(each) for how, each in pictures.edits(pictures.sample("cat")).items()
    }
    album = owner.album({"cat": pictures.jpeg("cat"), "mirrored": edits["mirrored"]})
    assert stacks(owner, album) == []
    settings.STACKS = True
    work()
    owner.add(album, {"tilted": edits["tilted"]})
    assert stacks(owner, album) == [["cat", "mirrored", "tilted"]]
