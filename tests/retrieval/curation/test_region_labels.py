import numpy as np
import pytest
from PIL import Image

from retrieval.models import RegionKeyword, RegionLabel
from tests import pictures
from tests.people import work
from tests.pictures import encoded, jpeg


def collage(top, bottom, number):
    """Two things, told apart by colour, since regions are found by colour."""
    image = pictures.flat("white", (300, 300))
    for name, place in ((top, 0), (bottom, 150)):
        grey = np.asarray(pictures.view(name, number).convert("L").resize((300, 150)))[..., None]
        tint = {"brick": (255, 60, 40), "grass": (40, 255, 60), "galaxies": (90, 90, 255)}[name]
        image.paste(Image.fromarray((grey * np.array(tint) / 255).astype(np.uint8)), (0, place))
    return encoded(image)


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
