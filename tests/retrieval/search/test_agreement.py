"""The divider, the list by date, exports and the page say the same, whatever is asked."""

import csv
import io
import random
import re

import pytest
from PIL import Image

from retrieval.search.clauses import CLAUSES
from tests import pictures
from tests.people import ids, work
from tests.pictures import encoded, exif
from tests.retrieval.search.asking import good

RED, YELLOW, BLUE = "#d62828", "#f2d230", "#2455c3"


def repainted(number, degrees):
    """The red motorcycle, in another colour."""
    hue, *rest = pictures.view("motorcycle", number).convert("HSV").split()
    is_paint = rest[0].point(lambda saturation: 255 * (saturation > 150))
    hue.paste(round(degrees * 255 / 360), mask=is_paint)
    return Image.merge("HSV", [hue, *rest]).convert("RGB")


@pytest.fixture
def garage(owner):
    files = pictures.views(["cat", "coffee", "rocket"], 3)
    for colour, degrees in {"red": 0, "yellow": 52, "blue": 220}.items():
        for number in range(3):
            dated = exif(f"200{number}:01:01 00:00:00", Model="Acme")
            files[f"{colour}-{number}"] = encoded(repainted(number, degrees), exif=dated)
    return owner.album(files)


def exported(person, search):
    table = person.get(f"searches/{search}/download/?type=csv").decode("utf-8-sig")
    return [int(row["photo"]) for row in csv.DictReader(io.StringIO(table))]


@pytest.mark.parametrize("is_tagged", [False, True])
def test_a_colour_or_an_unwanted_word_narrows_the_subject(owner, garage, is_tagged):
    if is_tagged:
        bikes = [*garage.of("red"), *garage.of("yellow"), *garage.of("blue")]
        owner.post("photos/tag/", photos=bikes, tags=["motorcycle"])
    for asked, expected in [
        ({"colours": [YELLOW]}, ["yellow"]),
        ({"colours": [BLUE]}, ["blue"]),
        ({"colours": ["#7b3fa8"]}, []),
        ({"exclude_text": "red"}, ["blue", "yellow"]),
    ]:
        reply = owner.search(text="motorcycle", **asked)
        assert sorted(garage.subjects(good(reply))) == sorted(expected * 3), asked


def test_words_beside_an_example_narrow_it(owner, garage):
    reply = owner.search(examples=[garage["red-0"]], text="yellow")
    assert garage.subjects(good(reply)) == ["yellow"] * 3


def test_thumbs_do_not_bring_back_what_was_ruled_out(owner, garage):
    search = owner.search(text="motorcycle", exclude_text="red")["id"]
    liked = [*garage.of("yellow"), garage["blue-0"]]
    taught = owner.post(f"searches/{search}/feedback/", relevant=liked)
    assert garage.subjects(good(taught)) == ["blue"] * 2


def samples(garage):
    """Some values of each clause."""
    return {
        "Hints": [{"text": "kyoto cat", "hints": ["place:Kyoto"]}],
        "Words": [
            {"text": "motorcycle"},
            {"text": "a cat"},
            {"text": "a giraffe"},
            {"text": "red pet"},
        ],
        "UnwantedWords": [{"exclude_text": "red"}, {"exclude_text": "pet, espresso"}],
        "Examples": [
            {"examples": [garage["red-0"]]},
            {"examples": [garage["cat-0"]], "method": "feature2"},
        ],
        "UnwantedExamples": [{"exclude_examples": [garage["blue-1"]]}],
        "SimilarRegion": [{"similar_region": {"photo": garage["rocket-0"], "region": 1}}],
        "Sketch": [{"sketch": [BLUE] * 16 + [None] * 48}],
        "Colours": [{"colours": [YELLOW]}, {"colours": [RED, "#151515"]}],
        "Dates": [{"taken_after": "2001-01-01"}],
        "Size": [{"max_megapixels": 0.12}],
        "Favourites": [{"favourites": True}],
        "Orientation": [{"orientation": "landscape"}],
        "InCategory": [{"category": "bikes"}, {"category": "rocket"}],
        "Regions": [{"regions": ["sky"]}, {"regions": ["no sky"]}],
        "People": [{"people": ["Zephyrine"]}],
        "Place": [{"place": "Kyoto"}],
        "When": [{"when": "before 2002"}, {"when": "winter 2001"}],
        "Rating": [{"min_rating": 3}],
        "Camera": [{"camera": "acme"}],
        "Tags": [{"tags": ["pet"]}],
        "Albums": [{"albums": [garage.id]}],
    }


@pytest.mark.parametrize("is_trained", [False, True])
def test_every_account_of_the_good_matches_agrees(owner, garage, is_trained):
    owner.user.is_staff = True
    owner.user.save()
    owner.post("photos/tag/", photos=[*garage.of("cat"), garage["red-1"]], tags=["pet", "a cat"])
    for photo in [*garage.of("blue"), garage["cat-1"]]:
        owner.call(
            "PATCH", f"photos/{photo}/", {"place": "Kyoto", "people": ["Zephyrine"], "rating": 4}
        )
    owner.post("favourites/add/", photos=list(garage.values())[::2])
    owner.post("categories/", name="rocket")
    for name, photos in {"bikes": garage.of("red"), "pets": garage.of("cat") * is_trained}.items():
        if photos:
            owner.post("labels/", category=name, photos=photos)
    work()
    chance, offered = random.Random(is_trained), samples(garage)
    assert list(offered) == [clause.__name__ for clause in CLAUSES], "a new clause needs samples"

    for first in [*offered] * 3:
        query = {"strategy": chance.choice(["default", "default", "mars", "rocchio"])}
        for clause in [
            first,
            *chance.sample(list(offered)[1:8], chance.randrange(3)),
        ]:
            query |= chance.choice(offered[clause])
        path = f"searches/{(untaught := owner.search(**query))['id']}/"
        thumbed = chance.sample(list(garage.values()), chance.choice([0, 0, 1, 2, 6]))
        ups = [photo for photo in thumbed if chance.random() < 0.6]
        downs = [photo for photo in thumbed if photo not in ups]
        reply = owner.post(f"{path}feedback/", relevant=ups, irrelevant=downs)
        case, matches = (query, ups, downs), ids(good(reply))

        assert ids(reply)[: len(matches)] == matches, case
        scores = [hit["score"] for hit in reply["results"]]
        assert scores == sorted(scores, reverse=True), case
        above, *below = re.split('<li class="divider', owner.page(f"/search/{reply['id']}/"))
        assert list(map(int, re.findall(r'data-photo="(\d+)"', above))) == matches, case
        says_none = any(part.startswith(" none") for part in below)
        assert says_none == bool(reply["results"] and not matches), case

        with_liked = sorted([*matches, *(set(ups) & set(ids(untaught)))])
        assert sorted(exported(owner, reply["id"])) == with_liked, case
        assert ids(owner.call("PATCH", path, {"cutoff": True})) == matches, case
        assert sorted(ids(owner.call("PATCH", path, {"sort": "newest"}))) == with_liked, case


@pytest.mark.parametrize(
    ("query", "in_use"),
    [
        ({"text": "a cat", "preset": "colours"}, {"semantic": 1}),
        ({"colours": [RED]}, {"colour": 1}),
        ({"text": "a cat", "sketch": [RED] * 64}, {"semantic": 0.5, "layout": 0.5}),
    ],
)
def test_the_weights_of_a_search_that_takes_none_are_what_it_goes_by(owner, shelf, query, in_use):
    reply = owner.search(**query)
    assert {name: share for name, share in reply["weights"].items() if share} == in_use
    assert set(reply["results"][0]["components"]) - {"whole_query", "part"} == set(in_use)
