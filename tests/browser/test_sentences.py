"""The search box's suggestions, and the chips of what it understood."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import leave_by, search, shown, tile


@pytest.fixture(scope="module", autouse=True)
def described(running, photos):
    for name, said in {
        "cat-0": {"place": "Lisbon, Portugal", "people": ["Zephyrine <b>"]},
        "cat-1": {"people": ["Zephyrine <b>"], "caption": "The reunion"},
        "rocket-0": {"place": "Kyoto, Japan", "taken_at": "2016-05-01"},
    }.items():
        running.script.call("PATCH", f"photos/{photos[name]}/", json=said)


def test_suggestions_are_taken_by_keyboard_or_click_and_add_up(page, photos):
    box = page.get_by_label("Search words")
    box.press_sequentially("a cat with zep")
    expect(page.get_by_role("option", name="Zephyrine <b> person · 2")).to_be_visible()
    box.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    box.press("h")
    expect(page.get_by_role("listbox")).to_be_visible()
    box.press("ArrowDown")
    with page.expect_navigation():
        box.press("Enter")
    expect(box).to_have_value("a cat with Zephyrine <b>")
    assert set(shown(page)) == {photos["cat-0"], photos["cat-1"]}

    page.get_by_label("Add to this search").check()
    box.fill("a cat in lis")
    with page.expect_navigation():
        page.get_by_role("option", name="Lisbon").click()
    assert shown(page) == [photos["cat-0"]]
    expect(page.get_by_role("button", name="Person: Zephyrine <b>", exact=True)).to_be_visible()


def test_a_chip_goes_back_to_words_and_an_empty_search_offers_a_way_out(page, photos):
    search(page, "Lisbon 2016")
    leave_by(page, "Search without: When: 2016")
    assert shown(page) == [photos["cat-0"]]
    leave_by(page, "Place: Lisbon")
    expect(page.get_by_label("Search words")).to_have_value('"Lisbon"')
    assert len(shown(page)) > 1

    search(page, "a giraffe in Kyoto")
    leave_by(page, "Search without: a giraffe")
    assert shown(page) == [photos["rocket-0"]]


def test_a_result_shows_the_words_that_it_matched(page, photos):
    search(page, "reunions")
    expect(tile(page, photos["cat-1"])).to_contain_text("Caption The reunion")
    tile(page, photos["cat-1"]).get_by_label("Why this?").click()
    expect(page.locator("#why dd")).to_have_text("The reunion")


def test_the_box_keeps_the_sentence_so_that_one_word_can_be_changed(page, photos):
    search(page, "our trip to kyoto, a cat")
    box = page.get_by_label("Search words")
    search(page, box.input_value().replace("cat", "rocket"))
    assert shown(page) == [photos["rocket-0"]]
    leave_by(page, "Remove: Place: Kyoto")
    assert box.input_value().endswith("a rocket")
    assert len(shown(page)) > 1
