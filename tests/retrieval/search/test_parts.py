"""Small things, boxes, and thumbs that are about a part."""

import pytest

from benchmarks.library import fill
from retrieval.analysis import versions
from retrieval.analysis.stages.signatures import Signatures
from retrieval.engine.index.quantiser import Quantiser
from retrieval.engine.ranking import ranker
from retrieval.models import Signature
from retrieval.store import caches, index
from tests import pictures
from tests.people import ids, work
from tests.retrieval.search.asking import good

SCENES = ["brick", "grass", "galaxies", "motorcycle"]
CORNER = {"x": 0.72, "y": 0.7, "width": 0.25, "height": 0.28}


def with_a(thing, scene):
    return pictures.encoded(pictures.with_inset(pictures.view(scene), pictures.view(thing)))


@pytest.fixture
def corners(owner):
    """Each scene with a small cat, with a small cup of coffee, and twice with neither."""
    small = {
        f"{thing}-{scene}": with_a(thing, scene) for thing in ("cat", "coffee") for scene in SCENES
    }
    return owner.album(small | pictures.views(SCENES, 2))


def is_in_the_corner(hit):
    where = hit["where"]
    return where["x"] > 0.4 and where["y"] > 0.4 and where["x"] + where["width"] > 0.8


def test_words_find_a_small_thing_and_point_at_it(owner, corners):
    reply = owner.search(text="cat")
    assert corners.subjects(good(reply)) == ["cat"] * 4
    assert sum(map(is_in_the_corner, reply["results"][:4])) >= 3
    assert all(hit["components"]["part"] > 0 for hit in reply["results"][:4])
    assert 'class="outline"' in owner.page(f"/search/{reply['id']}/")
    assert good(owner.search(text="giraffe"))["results"] == []
    long = owner.search(text="a red motorcycle stands in a garage in front of some shelves")
    assert long["results"][0]["where"] is None


def test_a_photo_of_the_thing_goes_before_one_with_it_in_a_corner(owner, corners):
    owner.add(corners, {"cat-whole": pictures.jpeg("cat"), "coffee-whole": pictures.jpeg("coffee")})
    for thing in ("cat", "coffee"):
        reply = owner.search(text=thing)
        assert corners.names(reply)[0] == f"{thing}-whole"
        first, second = owner.page(f"/search/{reply['id']}/").split('<li class="tile"')[1:3]
        assert ('class="outline"' in first, 'class="outline"' in second) == (False, True)


def test_a_box_finds_the_thing_in_it_and_not_its_surroundings(owner, corners):
    reply = owner.search(box={"photo": corners["cat-brick"], **CORNER}, limit=4)
    assert corners.subjects(reply) == ["cat"] * 4
    assert sum(map(is_in_the_corner, reply["results"])) >= 3


def test_thumbs_learn_the_part_that_they_share(owner, corners):
    path = f"searches/{owner.search(examples=[corners['cat-brick']], limit=2)['id']}/feedback/"
    unwanted = [corners[name] for name in ("brick-0", "brick-1", "coffee-brick", "grass-0")]
    reply = owner.post(path, relevant=[corners["cat-grass"]], irrelevant=unwanted)
    assert corners.subjects(reply) == ["cat"] * 2
    assert all(hit["components"]["part"] > 0 and hit["where"] for hit in reply["results"])


def test_a_thumb_can_be_for_one_part_until_it_is_given_again(owner, corners):
    photo = corners["coffee-grass"]
    path = f"searches/{owner.search(limit=3)['id']}/"
    box = {"photo": photo, **CORNER}
    reply = owner.post(f"{path}feedback/", relevant=[photo], boxes=[box])
    assert (corners.subjects(reply)[0], reply["boxes"]) == ("coffee", [box])
    # By that part, since two photos, which their ids choose, count as weak thumbs down.
    hits = sorted(owner.get(f"{path}?limit=20")["results"], key=lambda h: -h["components"]["part"])
    assert corners.subjects({"results": hits[:3]}) == ["coffee"] * 3
    assert owner.get(path) == reply
    lawn = box | {"x": 0.1, "y": 0.1}
    reply = owner.post(f"{path}feedback/", relevant=[photo], boxes=[lawn])
    assert all("grass" in name for name in corners.names(reply))
    assert owner.post(f"{path}feedback/", relevant=[photo])["boxes"] == []
    owner.post(f"{path}feedback/", 400, relevant=[corners["grass-0"]], boxes=[box])
    owner.post(f"{path}feedback/", 400, relevant=[photo], boxes=[box | {"width": 0.9}])


def test_a_photo_without_parts_ranks_by_its_whole_until_it_is_backfilled(owner, corners):
    owner.add(corners, {"cat-whole": pictures.jpeg("cat"), "coffee-whole": pictures.jpeg("coffee")})
    before = owner.search(text="cat")["results"]
    old = Signature.objects.filter(pk__in=[corners["cat-whole"], corners["cat-brick"]])
    versions.retract(Signatures, old)
    old.update(parts=None)
    caches.forget_library()
    first = good(owner.search(text="cat"))["results"][0]
    assert (first["photo"], first["where"]) == (corners["cat-whole"], None)
    boxed = owner.search(box={"photo": corners["cat-brick"], **CORNER}, limit=3)
    assert corners.subjects(boxed) == ["cat"] * 3
    work()
    assert owner.search(text="cat")["results"] == before


def test_the_index_finds_a_photo_by_a_part_alone(owner, corners, monkeypatch):
    monkeypatch.setattr(ranker, "EXACT_LIMIT", 100)
    monkeypatch.setattr(ranker, "WINDOW", 20)
    fill(owner.user, [photo for scene in SCENES for photo in corners.of(scene)], 600)
    index.backend().sync()
    # The wholes' codes now offer the worst candidates.
    table = Quantiser.table
    monkeypatch.setattr(Quantiser, "table", lambda *given: -table(*given))
    monkeypatch.setattr(index, "MOST_CONTENDERS", 20)
    assert set(ids(owner.search(text="cat", limit=4))) == set(corners.of("cat"))
