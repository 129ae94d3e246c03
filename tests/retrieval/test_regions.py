import io

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from PIL import Image

from retrieval.engine.regions.keywords import built_in_keywords
from retrieval.models import RegionKeyword, RegionLabel
from retrieval.search.phrases import region_conditions
from tests import pictures
from tests.people import ids, work
from tests.pictures import encoded, jpeg


def collage(top, bottom, number):
    """Two things, told apart by colour, since regions are found by colour."""
    image = pictures.flat("white", (300, 300))
    for name, place in ((top, 0), (bottom, 150)):
        grey = np.asarray(pictures.view(name, number).convert("L").resize((300, 150)))[..., None]
        tint = {"brick": (255, 60, 40), "grass": (40, 255, 60), "galaxies": (90, 90, 255)}[name]
        image.paste(Image.fromarray((grey * np.array(tint) / 255).astype(np.uint8)), (0, place))
    return encoded(image)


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
    assert [*map(str, region_conditions(typed, built_in_keywords()))] == read
    assert [*map(str, region_conditions(", ".join(read)))] == read


@pytest.mark.parametrize("typed", ["lava", "sky 120%", "20%"])
def test_a_phrase_that_cannot_be_met_is_refused(typed):
    with pytest.raises(ValidationError):
        region_conditions(typed, built_in_keywords())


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
    owner.search(similar_region={"photo": shelf["rocket-0"], "region": 99}, status=400)


def test_a_photos_signature_and_progressive_decoding(owner):
    path = f"photos/{owner.album({'cat': jpeg('cat')})['cat']}/"
    seen = owner.get(f"{path}signature/")
    assert sum(seen["components"]["colour"]) == pytest.approx(1, abs=0.01)
    assert sum(region["area"] for region in seen["block_regions"]) == pytest.approx(1)
    assert len(seen["stream_key"]) == 64
    rough, exact = (
        np.asarray(Image.open(io.BytesIO(owner.get(f"{path}progressive/{query}"))), float)
        for query in ("?level=2&coefficients=9", "")
    )
    measured = 10 * np.log10(255**2 / ((rough - exact) ** 2).mean())
    assert owner.get(f"{path}psnr/")["curves"]["J2"][8] == pytest.approx(measured, abs=0.02)
    owner.get(f"{path}progressive/?level=7", status=400)


@pytest.fixture
def walls(curator):
    """Bricks over grass and the other way up, half of them with masks."""
    album = curator.album()
    files = {
        f"{n}.jpg": collage(*(("brick", "grass")[:: 1 if n % 2 else -1]), n) for n in range(12)
    }
    album.update((each["filename"], each["photo"]) for each in curator.upload(album.id, files))
    work()
    halves = np.repeat([7, 9], 150)[:, None].repeat(300, axis=1).astype(np.uint8)
    masks = [
        ("files", f"{n}.png", encoded(Image.fromarray(halves[:: 1 if n % 2 else -1]), "PNG"))
        for n in range(8)
    ]
    curator.call(
        "POST",
        f"albums/{album.id}/masks/",
        parts=[*masks, ("legend", None, "id;name\r\n7;Wall\r\n\r\n9, lawn")],
    )
    return album


@pytest.mark.parametrize(("kind", "descriptor"), [("logistic", "tokens"), ("multilevel", "paper")])
def test_new_keywords_are_learnt_from_masks_and_can_be_turned_off(curator, walls, kind, descriptor):
    curator.search(regions=["wall"], status=400)
    job = curator.post("classifiers/", target="regions", kind=kind, inputs=[descriptor])
    version = f"classifiers/{job['id']}/"
    work()
    assert curator.get(version)["classes"] == ["lawn", "wall"]
    assert set(walls.names(curator.search(regions=["wall at the top"]))) == {
        f"{n}.jpg" for n in range(1, 12, 2)
    }
    curator.post(f"{version}deactivate/")
    work()
    assert not RegionKeyword.objects.filter(keyword="wall").exists()


def test_the_region_table_is_made_from_region_labels_alone(curator, walls):
    path = f"evaluations/{curator.post('evaluations/', album=walls.id, papers=True)['id']}/"
    work()
    (table,) = curator.get(path)["report"]["tables"]
    assert [row[0] for row in table["rows"][:3]] == ["lawn", "wall", "Average"]
    assert table["rows"][-1][1] > 90


def test_bad_masks_are_named_and_none_is_imported(curator, walls):
    RegionLabel.objects.all().delete()
    grey, coloured = encoded(Image.new("L", (9, 9), 7), "PNG"), encoded(pictures.quadrants(), "PNG")
    parts = [
        ("files", "9.png", grey),
        ("files", "none.png", grey),
        ("files", "8.png", coloured),
        ("legend", None, "7 wall"),
    ]
    problems = curator.call("POST", f"albums/{walls.id}/masks/", parts=parts, status=400)["files"]
    assert [problem.partition(":")[0] for problem in problems] == ["none.png", "8.png"]
    assert not RegionLabel.objects.exists()


def test_a_region_is_labelled_relabelled_and_cleared(curator):
    path = f"photos/{curator.album({'cat': jpeg('cat')})['cat']}/regions/"
    for keyword, stored in (("Fur", "fur"), ("none", "none"), ("", "")):
        assert curator.post(path, region=1, keyword=keyword)["results"][0]["label"] == stored
    curator.post(path, region=1, keyword="no fur", status=400)
