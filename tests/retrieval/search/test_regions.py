import re

import numpy as np
import pytest
from django.core.exceptions import ValidationError

from retrieval.engine.encoder_profiles.base import PROFILE
from retrieval.engine.regions.keywords import built_in_keywords
from retrieval.models import RegionKeyword
from retrieval.search.region_conditions import region_conditions
from tests.people import ids
from tests.pictures import jpeg


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("sky + water", ["sky", "water"]),
        ("Grass, no building", ["grass", "no building"]),
        ("SKY at the top", ["sky at the top"]),
        ("rock without water", ["sand/rock", "no water"]),
        ("Sand / Rock in the middle at least 20 %", ["sand/rock at the centre 20%"]),
        ("sky and -grass", ["sky", "no grass"]),
    ],
)
def test_phrases_about_regions(typed, read):
    assert [*map(str, region_conditions(typed, built_in_keywords(PROFILE)))] == read
    assert [*map(str, region_conditions(", ".join(read), built_in_keywords(PROFILE)))] == read


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("mountain top", [("mountain top", False, "")]),
        ("mountain at the top", [("mountain", False, "top")]),
        ("no mountain top left", [("mountain top", True, "left")]),
        ("Tree/Bush -mountain", [("tree / bush", False, ""), ("mountain", True, "")]),
        ("bush + road - paved", [("tree / bush", False, ""), ("road - paved", False, "")]),
        ("cloud cover 20%", [("cloud cover", False, "")]),
    ],
)
def test_a_keyword_is_read_whole_whatever_words_it_has(typed, read):
    keywords = ["mountain", "mountain top", "tree / bush", "road - paved", "cloud cover"]
    found = region_conditions(typed, keywords)
    assert [(each.keyword, each.absent, each.place) for each in found] == read
    assert region_conditions(", ".join(map(str, found)), keywords) == found


@pytest.mark.parametrize("typed", ["lava", "sky 120%", "20%"])
def test_a_phrase_that_cannot_be_met_is_refused(typed):
    with pytest.raises(ValidationError):
        region_conditions(typed, built_in_keywords(PROFILE))


def test_a_fresh_install_finds_sky_and_sees_none_in_a_portrait_a_page_or_a_cup(owner):
    album = owner.album(
        {name: jpeg(name) for name in ("rocket", "astronaut", "page", "coffee", "cat")}
    )
    reply = owner.search(regions=["SKY"])
    assert album.names(reply) == ["rocket"]
    assert reply["results"][0]["outline"].startswith("M")
    assert ids(owner.search(regions=["water"])) == []
    assert len(ids(owner.search(regions=["no sky"], text="a pet"))) == 4


def test_area_and_position_narrow_a_keyword(owner, shelf):
    RegionKeyword.objects.all().delete()
    for name, area, y in (("cat-0", 0.5, 0.2), ("cat-1", 0.1, 0.2), ("cat-2", 0.5, 0.8)):
        RegionKeyword.objects.create(
            photo_id=shelf[name],
            keyword="water",
            regions=[1],
            confidence=0.9,
            area=area,
            x=0.5,
            y=y,
        )
    assert shelf.names(owner.search(regions=["water at the top"])) == ["cat-0", "cat-1"]
    assert shelf.names(owner.search(regions=["water at the top 30%"])) == ["cat-0"]
    assert "Region: water at the bottom" in owner.page("/search/?q=water at the bottom")


def test_a_clicked_region_finds_photos_with_one_like_it(owner, shelf):
    reply = owner.search(similar_region={"photo": shelf["rocket-0"], "region": 1}, limit=3)
    assert shelf.subjects(reply) == ["rocket"] * 3
    assert all(hit["outline"] for hit in reply["results"])
    for hit in reply["results"]:
        corners = np.array(re.findall(r"[\d.]+", hit["outline"]), float).reshape(-1, 2) / 64
        around = [*corners.min(axis=0), *np.ptp(corners, axis=0)]
        assert list(hit["where"].values()) == pytest.approx(around, abs=1 / 64)
    assert owner.search(examples=[shelf["rocket-0"]])["results"][0]["where"] is None
    owner.search(similar_region={"photo": shelf["rocket-0"], "region": 99}, status=400)
