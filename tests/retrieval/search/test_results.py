import numpy as np
import pytest

from tests.people import ids
from tests.pictures import encoded, flat, jpeg
from tests.retrieval.search.asking import by_image, good


def test_unwanted_words_alone_leave_their_photos_out_of_a_list_by_date(owner, shelf):
    listed = set(shelf.subjects(owner.search(exclude_text="a cup of coffee", sort="newest")))
    assert listed == {"cat", "rocket", "motorcycle"}


def test_flat_and_identical_pictures_get_finite_scores(owner):
    album = owner.album(
        {
            name: encoded(flat(name.strip()), "PNG", compress_level=len(name))
            for name in ("black", "black ", "white")
        }
        | {"dot": encoded(flat("red", (1, 1)))}
    )
    reply = owner.search(examples=[album["black"]])
    taught = owner.post(f"searches/{reply['id']}/feedback/", irrelevant=[album["white"]])
    assert (album.names(reply)[0], len(reply["results"])) == ("black ", 3)
    assert album.names(taught) == ["black ", "dot"]
    for each in (reply, taught):
        scores = [hit["score"] for hit in each["results"]]
        assert np.isfinite([*scores, *each["weights"].values()]).all()


@pytest.mark.parametrize("most_sorted", [5000, 1])
def test_sorting_by_date_lists_the_matches_with_undated_ones_last(
    owner, dated, monkeypatch, most_sorted
):
    monkeypatch.setattr("retrieval.search.results.MOST_SORTED", most_sorted)
    assert dated.names(owner.search(text="a cat", sort="newest")) == [
        "cat-new",
        "cat-old",
        "cat-undated",
    ]
    assert dated.names({"results": owner.everything(owner.search(sort="oldest", limit=1))}) == [
        "cat-old",
        "rocket-mid",
        "cat-new",
        "cat-undated",
    ]


def test_results_page_to_the_end_or_to_the_cutoff(owner, shelf):
    assert (
        owner.everything(owner.search(text="a cat", limit=3))
        == owner.search(text="a cat")["results"]
    )
    assert (
        shelf.subjects(
            {"results": owner.everything(owner.search(text="a cat", limit=3, cutoff=True))}
        )
        == ["cat"] * 4
    )


def test_a_query_with_no_match_says_so(owner, shelf):
    assert owner.search(text="a giraffe in the snow", cutoff=True)["results"] == []
    reply = by_image(owner, jpeg("page"))
    assert not good(reply)["results"]
    assert "Nothing here looks like that" in owner.page(f"/search/{reply['id']}/")


def test_thumbs_add_up_move_the_weights_and_can_be_undone(owner, shelf):
    first = owner.search(text="a picture", limit=2)
    path = f"searches/{first['id']}/feedback/"
    owner.post(path, relevant=[shelf["rocket-0"]], irrelevant=[shelf["cat-0"], shelf["rocket-1"]])
    taught = owner.post(path, relevant=[shelf["rocket-1"]])
    assert (taught["relevant"], taught["irrelevant"]) == (shelf.of("rocket")[:2], [shelf["cat-0"]])
    assert set(shelf.names(taught)) == {"rocket-2", "rocket-3"}
    assert abs(taught["weights"]["semantic"] - first["weights"]["semantic"]) > 0.05
    assert owner.get(f"searches/{first['id']}/") == taught
    offered = shelf.names(owner.get(f"searches/{first['id']}/worth-judging/"))
    assert len(set(offered) - {"rocket-0", "rocket-1", "cat-0"}) == len(offered) == 2
    assert owner.post(path, forget=[*taught["relevant"], *taught["irrelevant"]]) == first


def test_a_preset_pins_weights_until_they_are_freed(owner, shelf):
    reply = owner.search(examples=[shelf["cat-0"]], preset="colours")
    assert {name: share for name, share in reply["weights"].items() if share} == pytest.approx(
        {"colour": 0.7, "layout": 0.3}
    )
    assert owner.call("PATCH", f"searches/{reply['id']}/", {"weights": {}})["weights"][
        "semantic"
    ] == pytest.approx(0.6)


def test_a_thumb_down_on_filters_alone_takes_away_only_that_photo(owner, shelf):
    path = f"searches/{owner.search(orientation='landscape', sort='newest')['id']}/"
    before = set(ids(owner.get(path)))
    after = owner.post(f"{path}feedback/", irrelevant=[shelf["cat-0"]])
    assert set(ids(after)) == before - {shelf["cat-0"]} != before


def test_an_empty_page_gives_its_true_cause(owner, shelf):
    assert "Choose “Best first”" in owner.page("/search/?q=a giraffe in the snow&sort=newest")
    assert "Search without: Camera: none" in owner.page("/search/?camera=none")
    assert "Ask for less" in owner.page("/search/?camera=none&place=nowhere")
    search = owner.search(albums=[shelf.id])["id"]
    owner.call("DELETE", f"albums/{shelf.id}/")
    page = owner.page(f"/search/{search}/")
    assert ("has been deleted" in page, "Ask for less" in page) == (True, False)


def test_an_error_names_a_field_as_the_page_does(owner):
    refused = owner.browser.get("/search/?taken_after=soon&regions=lava").text
    assert ("Taken from: " in refused, "taken_after" in refused) == (True, False)
