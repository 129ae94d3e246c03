"""Words in names, folders, descriptions and pictures, ranked together with the look."""

import pytest

from gallery import text_index
from gallery.records import passages
from gallery.records.changes import changing
from retrieval.engine.ranking import ranker
from tests import pictures, writing
from tests.people import Shelf, ids, work
from tests.retrieval.search.asking import good

NAMES = {
    "cat-0": "Holidays/Tromsø/a.jpg",
    "cat-1": "ZephyrineWedding.jpg",
    "cat-2": "DSC04821.jpg",
    "rocket-0": "cat.jpg",
    "rocket-1": "Zephyrina.jpg",
    "rocket-2": "DSC04822.jpg",
    "coffee-0": "b.jpg",
    "coffee-1": "c.jpg",
    "coffee-2": "d.jpg",
}


@pytest.fixture
def named(owner):
    album = Shelf(owner.post("albums/", name="Album")["id"])
    files = pictures.views(["cat", "rocket", "coffee"], 3)
    arrivals = owner.upload(album.id, {path: files[name] for name, path in NAMES.items()})
    album.update(zip(NAMES, (each["photo"] for each in arrivals), strict=True))
    work()
    return album


def describe(owner, photo, **said):
    owner.call("PATCH", f"photos/{photo}/", said)


def test_a_common_word_in_a_name_follows_the_thing_and_a_rare_one_leads(owner, named):
    assert named.subjects(good(owner.search(text="cat"))) == ["cat", "cat", "cat", "rocket"]
    for text, expected in {
        "cat.jpg": "rocket-0",
        "04821": "cat-2",
        "4821": "cat-2",
        "tromso": "cat-0",
    }.items():
        assert named.names(good(owner.search(text=text)))[0] == expected, text
    assert named.names(good(owner.search(text="04821"))) == ["cat-2"]


def test_near_spellings_follow_exact_ones(owner, named):
    reply = owner.search(text="zephyrine")
    assert named.names(reply)[:2] == ["cat-1", "rocket-1"]
    assert named.names(good(reply)) == ["cat-1"]
    assert named.names(good(owner.search(text="zephyirne"))) == ["cat-1"]
    describe(owner, named["coffee-0"], caption="The house")
    assert not any("reasons" in hit for hit in owner.search(text="horse")["results"])


def test_a_caption_and_the_look_rank_together_and_the_result_says_why(owner, named):
    long = "one two three four five six seven eight nine ten at the reunion of the class"
    for name in ("cat-2", "coffee-1"):
        describe(owner, named[name], caption=long)
    assert set(named.names(good(owner.search(text="reunions")))) == {"cat-2", "coffee-1"}
    reply = owner.search(text="coffee reunion")
    assert named.names(reply)[0] == "coffee-1"
    assert reply["results"][0]["reasons"] == [
        {"label": "Caption", "text": "…the reunion of the class"}
    ]
    describe(owner, named["cat-2"], caption="")
    assert named.names(good(owner.search(text="reunions"))) == ["coffee-1"]


def test_a_photo_with_some_of_the_words_is_a_candidate_in_a_large_library(
    owner, named, monkeypatch
):
    monkeypatch.setattr(ranker, "EXACT_LIMIT", 2)
    monkeypatch.setattr(ranker, "WINDOW", 2)
    describe(owner, named["rocket-2"], caption="Okafor")
    reply = owner.search(text="coffee Okafor")
    assert "rocket-2" in named.names(reply)[:2]
    assert sorted(ids(reply)) == sorted(named.values())


def test_a_folder_is_searched_only_by_those_who_may_know_it(owner, other, named):
    best = owner.album(name="Best")
    owner.post(f"albums/{best.id}/add/", photos=[named["cat-0"], named["coffee-0"]])
    owner.share(best, other, "viewer")
    for text in ("tromso", "tromsa", "holidays cat"):
        results = other.search(text=text)["results"]
        assert {name for hit in results for name in hit["components"]} == {"semantic", "part"}
        assert not any("reasons" in hit for hit in results)
    owner.share(named, other, "viewer")
    (hit,) = good(other.search(text="tromso"))["results"]
    assert hit["reasons"] == [{"label": "Folder", "text": "Holidays/Tromsø"}]


def test_text_in_a_photo_is_found_and_its_line_is_outlined(owner, named, settings):
    settings.READ_TEXT = True
    lines = ["Harbour Bakery", "Receipt 7731904", "Cat and coffee"]
    owner.add(named, {"sign": pictures.encoded(writing.written(lines))})
    for text in ("7731904", "31904", "7731984"):
        (hit,) = good(reply := owner.search(text=text))["results"]
        assert (hit["photo"], hit["reasons"]) == (
            named["sign"],
            [{"label": "Text", "text": lines[1]}],
        )
        assert 0.28 < hit["where"]["y"] < 0.38 < hit["where"]["y"] + hit["where"]["height"] < 0.5
    assert 'class="outline"' in owner.page(f"/search/{reply['id']}/")
    assert named.subjects(good(owner.search(text="coffee"))) == ["coffee"] * 3 + ["sign"]
    owner.erase(named["sign"])
    assert text_index.backend().starting_with("7731") == []


def test_a_page_with_the_word_leads_one_that_only_looks_as_if_it_had_it(owner):
    lines = writing.prose(20, 6)
    pages = {"guess": ["Sub TOTAL 12.50", *lines], "has": lines}
    files = {name: writing.written(pages[name], (480, 640), 18) for name in pages}
    shelf = owner.album({name: pictures.encoded(files[name]) for name in files})
    guess, _ = owner.search(text="subtotal")["results"]
    small_print = " ".join(lines)
    with changing(shelf.values()):
        texts = {shelf["guess"]: small_print, shelf["has"]: f"{small_print} subtotal"}
        passages.set_picture_texts(texts)
    first, second = owner.search(text="subtotal")["results"]
    assert (first["photo"], second["photo"]) == (shelf["has"], guess["photo"])
    assert second["score"] < guess["score"] - 0.05


def test_the_word_as_typed_leads_its_plural(owner):
    album = owner.album()
    files = {"refund.jpg": pictures.jpeg("cat", 2), "refunds.jpg": pictures.jpeg("cat", 4)}
    one, many = (each["photo"] for each in owner.upload(album.id, files))
    work()
    assert ids(owner.search(text="refund")) == [one, many]
    assert ids(owner.search(text="refunds")) == [many, one]


def test_a_misread_word_is_still_found(owner, named):
    with changing(named.values()):
        passages.set_picture_texts({named["cat-0"]: "CL0SED", named["cat-1"]: "Balakong Road"})
    for text, name in {"closed": "cat-0", "blankong": "cat-1"}.items():
        assert named.names(good(owner.search(text=text))) == [name]
