import zipfile

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import (
    hand_over,
    leave_by,
    press,
    search,
    settled,
    shown,
    signed_in,
    subjects,
    tile,
)
from tests.pictures import jpeg


def options(page):
    press(page, "Filters and more ways to ask")
    return page.locator("#options")


def submit_options(page):
    with page.expect_navigation():
        page.locator("#options").get_by_role("button", name="Search", exact=True).click()


def add_words(page, words):
    page.get_by_label("Add to this search").check()
    search(page, words)


def weight(page, component):
    return page.locator(f"[data-component={component}] output")


def test_exploring_leads_to_similar_photos_and_back(page, photos):
    page.goto("/explore/?seed=1")
    cat = next(photo for photo in shown(page) if photo in [photos[f"cat-{n}"] for n in range(6)])
    tile(page, cat).click()
    page.wait_for_url("**/search/*/")
    assert subjects(page, photos, 5) == ["cat"] * 5
    assert page.locator(".tile:has(~ .divider)").count() == 5
    page.go_back()
    expect(page.get_by_role("heading", name="Explore")).to_be_visible()


def test_a_thumb_refreshes_what_follows_and_moves_nothing_under_the_pointer(page, photos):
    search(page, "a photo")
    before, target = shown(page), page.locator(".tile").nth(1)
    place = target.bounding_box()
    target.get_by_label("Thumb up").click()
    settled(page)
    assert (target.bounding_box(), shown(page)[:2]) == (place, before[:2])
    assert shown(page) != before
    expect(weight(page, "semantic")).not_to_have_text("100%")
    page.keyboard.press("End")
    expect(page.locator(".tile")).to_have_count(len(photos))
    assert len(set(shown(page))) == len(photos)
    press(page, "Show the best first")
    expect(tile(page, before[1])).to_have_count(0)


def test_the_keyboard_moves_thumbs_explains_and_helps(page, photos):
    search(page, "a rocket")
    second = shown(page)[1]
    for key in ("ArrowRight", "u", "ArrowRight", "d"):
        page.keyboard.press(key)
    expect(page.locator("#tray .up, #tray .down")).to_have_count(2)
    page.keyboard.press("z")
    expect(page.locator("#tray .down")).to_have_count(0)
    page.keyboard.press("w")
    *parts, score = map(float, page.locator("#why .number").all_inner_texts())
    assert sum(parts) == pytest.approx(score, abs=0.005)
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.get_by_role("heading", name="Keyboard shortcuts")).to_be_visible()
    page.keyboard.press("Escape")
    for key in ("ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("m")
    expect(page.locator(".example input")).to_have_value(str(second))


def test_examples_and_words_are_added_negated_and_dropped(page, photos):
    def from_why(photo, action):
        tile(page, photo).get_by_label("Why this?").click()
        leave_by(page, action)

    page.goto(f"/search/?examples={photos['cat-0']}&examples={photos['coffee-0']}")
    add_words(page, "-kitten")
    assert subjects(page, photos, 5) == ["coffee"] * 5
    add_words(page, "")
    from_why(photos["coffee-1"], "Less like this")
    assert subjects(page, photos, 5) == ["cat"] * 5
    from_why(photos["cat-1"], "Add as an example")
    leave_by(page, "Remove: Not like this")
    expect(page.locator(".example")).to_have_count(3)


def test_weights_are_dragged_pinned_and_preset(page, photos):
    page.goto(f"/search/?examples={photos['cat-0']}")
    page.get_by_role("slider", name="Texture").fill("30")
    expect(page.get_by_label("Pin Texture")).to_have_attribute("aria-pressed", "true")
    expect(weight(page, "semantic")).to_have_text("42%")
    tile(page, photos["cat-1"]).get_by_label("Thumb up").click()
    expect(weight(page, "semantic")).not_to_have_text("42%")
    expect(weight(page, "texture")).to_have_text("30%")
    page.get_by_label("Preset weights").select_option("Same colours")
    expect(weight(page, "colour")).to_have_text("70%")
    page.get_by_label("Feedback rule").select_option("MARS")
    settled(page)
    page.reload()
    expect(weight(page, "colour")).to_have_text("70%")
    expect(page.get_by_label("Feedback rule")).to_have_value("mars")


def test_colours_and_a_sketch(page, photos):
    options(page).get_by_title("Red").first.click()
    submit_options(page)
    assert subjects(page, photos, 1) == ["red"]
    leave_by(page, "Remove: Red")
    canvas = options(page).locator("canvas").bounding_box()
    for brush, height in (("Sky blue", 0.1), ("Green", 0.9)):
        page.get_by_role("radiogroup").get_by_title(brush, exact=True).click()
        page.mouse.move(canvas["x"] + 4, canvas["y"] + height * canvas["height"])
        page.mouse.down()
        page.mouse.move(
            canvas["x"] + canvas["width"] - 4, canvas["y"] + height * canvas["height"], steps=12
        )
        page.mouse.up()
    submit_options(page)
    assert subjects(page, photos, 1) == ["meadow"]


def test_filters_keep_the_thumbs_and_matches_sort_by_date(page, photos):
    search(page, "a motorcycle")
    tile(page, photos["motorcycle-1"]).get_by_label("Thumb up").click()
    page.get_by_label("Order").select_option("Matches, oldest first")
    settled(page)
    assert subjects(page, photos, 99) == ["copy", *["motorcycle"] * 6]
    liked = tile(page, photos["motorcycle-1"]).get_by_label("Thumb up")
    expect(liked).to_have_attribute("aria-pressed", "true")
    dialog = options(page)
    dialog.get_by_label("Taken until").fill("2002-01-01")
    dialog.get_by_label("Camera").fill("acme")
    dialog.get_by_label("Orientation").select_option("Landscape")
    dialog.get_by_label("Samples").check()
    submit_options(page)
    assert subjects(page, photos, 99) == ["copy"]
    expect(page.locator("#tray li")).to_have_count(1)
    options(page).get_by_role("textbox", name="Regions").fill("lava")
    page.locator("#options .primary").click()
    expect(page.locator("#options #toast")).to_contain_text("names no region keyword")


def test_no_match_is_said_and_photos_worth_judging_are_offered(page):
    search(page, "a giraffe in the snow")
    expect(page.get_by_text("Nothing here looks like that")).to_be_visible()
    press(page, "Show me photos worth judging")
    expect(page.locator(".tile")).to_have_count(20)
    offered = shown(page)
    page.locator(".tile").first.get_by_label("Thumb down").click()
    settled(page)
    assert shown(page) == offered


def test_a_search_is_saved_found_again_downloaded_and_collected(page, photos):
    search(page, "a cup of coffee")
    press(page, "Save")
    page.locator("#save input").fill("Breakfast")
    leave_by(page, "Save search")
    page.get_by_role("link", name="Searches").click()
    page.get_by_role("link", name="Breakfast").click()
    tile(page, photos["coffee-2"]).locator(".pick").click()
    page.locator("#selection .primary").click()
    with page.expect_download() as download:
        press(page, "Zip")
    assert len(zipfile.ZipFile(download.value.path()).namelist()) == 1
    page.get_by_label("All good matches").check()
    with page.expect_download() as download:
        press(page, "CSV")
    assert download.value.path().read_text().count("\n") == 7
    leave_by(page, "Add to album")
    assert subjects(page, photos, 99) == ["coffee"] * 6


def test_a_box_a_region_and_a_keyword(page, photos):
    page.goto(f"/photos/{photos['cat-0']}/")
    press(page, "Search for a part")
    with page.expect_navigation():
        page.locator(".frame").drag_to(
            page.locator(".frame"),
            source_position={"x": 150, "y": 100},
            target_position={"x": 750, "y": 550},
        )
    assert subjects(page, photos, 6) == ["cat"] * 6
    page.goto(f"/photos/{photos['rocket-0']}/")
    press(page, "Search by a region")
    with page.expect_navigation():
        page.locator("[data-region]").first.press("Enter")
    assert subjects(page, photos, 3) == ["rocket"] * 3
    page.goto("/")
    search(page, "sky, no water")
    expect(tile(page, photos["rocket-0"]).locator(".outline")).to_be_visible()


def test_a_method_of_the_thesis_the_signature_and_the_progressive_decoder(page, photos):
    page.goto(f"/search/?examples={photos['cat-0']}")
    dialog = options(page)
    dialog.get_by_label("Compare examples by").select_option("feature2")
    expect(dialog.locator("[value=hausdorff]")).to_be_disabled()
    dialog.locator("[name=distance]").select_option("emd")
    submit_options(page)
    assert "The method's distance" in page.locator(".tile").first.get_attribute("data-why")
    page.goto(f"/photos/{photos['cat-0']}/")
    page.get_by_text("How this photo is seen").click()
    expect(page.locator(".chart")).to_have_count(2)
    page.get_by_text("Progressive decoding").click()
    expect(page.locator("#psnr")).to_contain_text("dB")
    rough = float(page.locator("#psnr").inner_text().split()[0])
    page.locator("[name=level]").fill("6")
    assert float(page.locator("#psnr").inner_text().split()[0]) > rough + 15


def test_asking_anew_keeps_nothing_of_the_last_search(page, photos):
    page.goto(f"/search/?examples={photos['cat-0']}&colours=%23d62828&q=a pet")
    tile(page, photos["cat-1"]).get_by_label("Thumb up").click()
    settled(page)
    search(page, "a rocket")
    assert subjects(page, photos, 6) == ["rocket"] * 6
    expect(page.locator("[data-drop], #tray li")).to_have_count(0)
    for subject in ("cat", "coffee"):
        hand_over(page, "drop", jpeg(subject, 9))
        assert subjects(page, photos, 6) == [subject] * 6
        expect(page.locator("[data-drop]")).to_have_count(1)
        expect(page.get_by_label("Search words")).to_have_value("")


def test_cancel_discards_what_was_entered_in_the_dialog(page, photos):
    dialog = options(page)
    dialog.get_by_label("Camera").fill("acme")
    dialog.get_by_label("Megapixels, at least").fill("-1")
    dialog.get_by_title("Red").first.click()
    press(page, "Cancel")
    search(page, "a cat")
    assert subjects(page, photos, 6) == ["cat"] * 6
    expect(page.locator("[data-drop]")).to_have_count(0)


@pytest.mark.parametrize("cached", [False, True])
def test_back_and_reload_keep_the_thumbs_the_order_and_the_mode(open_page, running, photos, cached):
    page = signed_in(open_page(running, back_forward_cache=cached), running)
    search(page, "a cat")
    page.locator(".tile").nth(1).get_by_label("Thumb up").click()
    settled(page)
    page.locator(".tile").nth(7).get_by_label("Thumb down").click()
    settled(page)
    left = shown(page)[:40]
    with page.expect_navigation():
        tile(page, photos["cat-2"]).locator(".open").click()
    page.evaluate("history.back()")
    expect(page.locator(".tile [aria-pressed=true]")).to_have_count(2)
    expect(page.locator("#tray li")).to_have_count(2)
    page.wait_for_load_state("networkidle")
    assert shown(page)[:40] == left

    running.script.post("photos/discard/", photos=[left[0]])
    try:
        page.reload()
        expect(tile(page, left[0])).to_have_count(0)
        assert shown(page)[:39] == left[1:]
    finally:
        running.script.post("trash/restore/", photos=[left[0]])
    press(page, "Show me photos worth judging")
    expect(page.locator(".tile")).to_have_count(20)
    offered = shown(page)
    page.reload()
    expect(page.locator("#teaching")).to_be_visible()
    assert shown(page) == offered


def test_back_returns_to_the_same_place_far_down_the_results(page, photos):
    search(page, "a photo")
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator(".tile")).to_have_count(len(photos))
    last = tile(page, shown(page)[-1])
    last.scroll_into_view_if_needed()
    before = shown(page), last.bounding_box()
    with page.expect_navigation():
        last.locator(".open").click()
    page.go_back()
    expect(last).to_be_in_viewport()
    assert (shown(page), last.bounding_box()) == before


def test_a_word_search_shows_only_the_weights_that_count(page, photos):
    search(page, "a cat")
    page.get_by_label("Preset weights").select_option("Same colours")
    settled(page)
    expect(weight(page, "semantic")).to_have_text("100%")
    expect(page.get_by_role("slider", name="Colour")).to_be_disabled()
    expect(page.locator("#weights-note")).to_contain_text("goes by meaning alone")
    tile(page, photos["cat-1"]).get_by_label("Thumb up").click()
    expect(weight(page, "colour")).to_have_text("70%")
    expect(page.locator("#weights-note")).to_contain_text("rest of the search goes by meaning")


def test_the_keyboard_reaches_the_weights_soon_and_keeps_its_place_after_undo(page, photos):
    page.goto(f"/search/?examples={photos['cat-0']}")
    page.get_by_label("Search words").focus()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.type") == "range":
            break
    expect(page.get_by_role("slider", name="Meaning")).to_be_focused()
    for name in ("cat-1", "cat-2"):
        tile(page, photos[name]).get_by_label("Thumb up").click()
        settled(page)
    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.locator("#tray li")).to_have_count(1)
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#tray-title")).to_be_focused()


def test_an_export_of_nothing_is_not_offered(page):
    search(page, "a giraffe in the snow")
    page.get_by_label("Search menu").click()
    page.locator(".menu").get_by_role("button", name="Add to album or download").click()
    expect(page.locator("#keep :is([type=radio], footer button):enabled")).to_have_text(["Close"])


def test_text_pasted_from_a_spreadsheet_is_not_taken_for_its_picture(page):
    asked = []
    page.on("request", lambda request: request.method == "POST" and asked.append(request.url))
    page.evaluate("""() => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", "a red bus");
        clipboardData.items.add(new File(["cells"], "image.png"));
        const event = new ClipboardEvent("paste", { clipboardData, bubbles: true });
        document.querySelector("[name=q]").dispatchEvent(event);
    }""")
    search(page, "a cat")
    assert len(asked) == 1


def test_new_words_that_are_added_join_the_earlier_ones_and_keep_the_thumbs(page, photos):
    search(page, "motorcycle")
    tile(page, photos["motorcycle-1"]).get_by_label("Thumb up").click()
    settled(page)
    add_words(page, "garage -people")
    add_words(page, "-dog")
    expect(page.get_by_label("Search words")).to_have_value("motorcycle garage -people -dog")
    expect(page.locator("#tray li")).to_have_count(1)
    page.get_by_label("Search words").fill("not sent")
    tile(page, photos["motorcycle-2"]).locator(".pick").click()
    page.reload()
    expect(page.get_by_label("Search words")).to_have_value("not sent")
    expect(tile(page, photos["motorcycle-2"]).locator(".pick")).to_be_checked()


def test_an_understood_date_is_a_chip_that_goes_back_to_plain_words(page, photos):
    search(page, "a motorcycle in February 2001")
    assert subjects(page, photos, 99) == ["copy"]
    expect(page.get_by_label("Search words")).to_have_value("a motorcycle February 2001")
    leave_by(page, "When: February 2001")
    options(page).get_by_label("Orientation").select_option("Landscape")
    submit_options(page)
    expect(page.get_by_label("Search words")).to_have_value('"a motorcycle February 2001"')
    expect(page.locator("[data-drop]")).to_have_count(1)
