"""The viewer, the timeline, picks and narrowing."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests import pictures
from tests.browser.conftest import leave_by, press, search, settled, shown, signed_in, tile
from tests.described import KYOTO, LISBON, located

PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
MONTHS, A_MONTH = 24, 30


@pytest.fixture(scope="module")
def dated(running, photos):
    """Ids by month from January 2010, all taken on its fifth. They need not be indexed."""
    album = running.script.post("albums/", name="Years")["id"]
    small, months = pictures.blobs(0, (40, 30)), []
    for month in range(MONTHS):
        day = f"{2010 + month // 12}:{month % 12 + 1:02}:05"
        files = {
            f"{n}.jpg": pictures.encoded(
                small, exif=located(KYOTO if month == 3 else LISBON, f"{day} 12:{n:02}:00")
            )
            for n in range(A_MONTH)
        }
        months.append([each["photo"] for each in running.script.upload(album, files)])
    return months


@pytest.fixture(autouse=True)
def no_picks(running):
    running.script.post("picks/clear/")


def viewed(page):
    return int(page.url.partition("#photo=")[2])


def view(page, photo):
    tile(page, photo).locator("[data-views]").click()
    expect(page.locator(".pswp .known")).to_be_attached()


def step(page, key="ArrowRight"):
    before = page.url
    page.wait_for_function(
        "side => !document.querySelector(`.pswp__button--arrow--${side}`).disabled",
        arg="next" if key == "ArrowRight" else "prev",
    )
    page.keyboard.press(key)
    expect(page).not_to_have_url(before)
    return viewed(page)


def tool(page, name):
    return page.locator(".viewer-bar").get_by_label(name, exact=True)


def test_the_viewer_follows_the_results_past_their_end_and_back_closes_it_in_place(page, running):
    search(page, "a cat")
    found = running.script.get(f"searches/{page.url.split('/')[-2]}/?limit=60")["results"]
    order = [hit["photo"] for hit in found]
    tile(page, order[12]).scroll_into_view_if_needed()
    view(page, order[12])
    top = page.evaluate("scrollY")
    assert [step(page) for _ in range(42)] == order[13:55]
    page.reload()
    expect(page.locator(".pswp .known")).to_be_attached()
    assert step(page, "ArrowLeft") == order[53]
    page.go_back()
    expect(page.locator(".pswp")).to_have_count(0)
    assert page.evaluate("scrollY") == top
    page.go_forward()
    page.wait_for_selector(".pswp .known")
    page.keyboard.press("Escape")
    expect(page).to_have_url(page.url.partition("#")[0])


def test_one_key_judges_picks_rates_and_searches_in_the_viewer(page, running, photos):
    search(page, "a rocket")
    view(page, first := shown(page)[0])
    for key in "upf4":
        page.keyboard.press(key)
    expect(tool(page, "4 stars")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#pick-count")).to_have_text("1")
    settled(page)
    known = running.script.get(f"photos/{first}/")
    assert (known["picked"], known["favourite"], known["rating"]) == (True, True, 4)
    expect(page.locator("#lesson")).to_contain_text("Your thumbs have taught it: ")
    page.keyboard.press("z")
    expect(tool(page, "Thumb up")).to_have_attribute("aria-pressed", "false")
    settled(page)
    assert step(page) == shown(page)[1]
    expect(tool(page, "Pick")).not_to_be_checked()
    for key in ("b", "ArrowRight"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator(".chip.example")).to_have_count(1)


def test_the_viewer_zooms_to_full_detail_plays_and_links_what_is_known(page, running):
    large = pictures.encoded(
        pictures.blobs(1, (3000, 2000)), exif=located(KYOTO, "2003:04:05 06:07:08")
    )
    album, ids = running.script.album(
        {
            "large.jpg": large,
            "older.jpg": pictures.encoded(
                pictures.blobs(2), exif=pictures.exif("2002:01:01 00:00:00")
            ),
        }
    )
    page.clock.install()
    page.goto(f"/albums/{album}/")
    page.route("**/preview/*", lambda route: route.abort())
    view(page, ids["large.jpg"])
    (again := page.locator(".pswp__item[aria-hidden=false] button")).wait_for()
    page.unroute("**/preview/*")
    again.click()
    page.wait_for_selector('.pswp__img[src*="preview"]')
    page.mouse.move(400, 400)
    page.mouse.wheel(0, -800)
    expect(page.locator('.pswp__img[src*="/full/"]')).to_have_js_property("naturalWidth", 3000)
    tool(page, "Favourite").click()
    page.keyboard.press(" ")
    page.clock.run_for(4500)
    assert viewed(page) == ids["older.jpg"]
    step(page, "ArrowLeft")
    with page.expect_navigation():
        page.get_by_role("link", name="Kyoto, Japan").click()
    assert ids["large.jpg"] in shown(page)
    page.go_back()
    with page.expect_navigation():
        page.get_by_role("link", name="Show that day").click()
    expect(tile(page, ids["large.jpg"]).locator(".open")).to_be_focused()
    running.script.call("DELETE", f"albums/{album}/")


def test_a_dense_screen_gets_sharp_tiles_and_a_second_visit_fetches_none(open_page, running):
    album, _ = running.script.album(
        {"large.jpg": pictures.encoded(pictures.blobs(3, (3000, 2000)))}
    )
    page = signed_in(open_page(running, device_scale_factor=3), running)
    for _ in range(2):
        page.goto(f"/albums/{album}/")
        expect(page.locator(".tile img")).to_have_js_property("naturalHeight", 720)
    fetched = """performance.getEntriesByType("resource")
        .filter((each) => each.name.includes("/photos/")).map((each) => each.transferSize)"""
    assert set(page.evaluate(fetched)) == {0}
    running.script.call("DELETE", f"albums/{album}/")


def test_picks_are_gathered_compared_arranged_and_sent_on(page, running, photos):
    for words in ("a cat", "a rocket"):
        search(page, words)
        tile(page, shown(page)[0]).locator(".open").focus()
        page.keyboard.press("p")
    expect(page.locator("#pick-count")).to_have_text("2")
    page.goto(f"/albums/{running.album}/")
    first, last = (tile(page, photo).bounding_box() for photo in shown(page)[:3:2])
    page.mouse.move(first["x"] + 50, first["y"] + 50)
    page.mouse.down()
    page.mouse.move(last["x"] + 50, last["y"] + 50, steps=4)
    page.mouse.up()
    page.locator("#selection").get_by_role("button", name="Pick").click()
    expect(page.locator("#pick-count")).to_have_text("5")

    page.goto("/picks/")
    a, b, c, d, e = shown(page)
    tile(page, a).locator(".open").focus()
    page.keyboard.press("]")
    grip, target = tile(page, d).locator(".grip").bounding_box(), tile(page, b).bounding_box()
    page.mouse.move(grip["x"] + 9, grip["y"] + 9)
    page.mouse.down()
    for x in (target["x"] + 60, target["x"] + 10):
        page.mouse.move(x, target["y"] + 60, steps=8)
        page.wait_for_timeout(250)  # The library looks where it is at intervals.
    with page.expect_response("**/arrange/"):
        page.mouse.up()
    assert shown(page) == running.script.get("picks/")["photos"] == [d, b, a, c, e]

    for last_call in ("remove", "arrange"):  # A slip is undone in place.
        with page.expect_response(f"**/{last_call}/"):
            tile(page, b).get_by_label("Pick", exact=True).click()
    assert running.script.get("picks/")["photos"] == [d, b, a, c, e]

    for photo in (d, b):
        tile(page, photo).locator(".pick").click()
    leave_by(page, "Compare")
    expect(page.locator(".lens")).to_have_count(2)
    page.get_by_role("switch", name="Pick").first.click()
    expect(page.locator("#pick-count")).to_have_text("4")
    page.goto("/picks/")
    press(page, "Download")
    page.get_by_label("As").select_option("1024")
    with page.expect_download() as download:
        press(page, "Download the zip")
    assert len(zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes())).namelist()) == 4
    press(page, "Close")
    press(page, "Send to an album")
    page.get_by_label("Its name").fill("Samples")
    assert "There is an album" in page.get_by_label("Its name").evaluate("e => e.validationMessage")
    page.get_by_label("Its name").fill("Book")
    leave_by(page, "Send")
    assert shown(page) == [b, a, c, e]
    tile(page, c).locator(".pick").click()
    leave_by(page, "Make the cover")
    assert running.script.get(f"albums/{page.url.split('/')[-2]}/")["cover"] == c
    with page.expect_navigation():
        page.get_by_label("Order").select_option("Oldest first")
    assert shown(page) == sorted([a, b, c, e])


def test_a_pick_that_fails_goes_back_and_can_be_tried_again(page, photos):
    search(page, "a cat")
    page.route("**/picks/add/", lambda route: route.abort(), times=1)
    (switch := page.locator(".tile").first.get_by_label("Pick", exact=True)).click()
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    expect(switch).not_to_be_checked()
    press(page, "Try again")
    expect(switch).to_be_checked()


def test_results_narrow_by_a_click_and_the_weights_wait_one_step_away(open_page, running, photos):
    for name, year in {"coffee-0": 1999, "coffee-1": 1998}.items():
        running.script.call("PATCH", f"photos/{photos[name]}/", json={"taken_at": f"{year}-05-01"})
    page = signed_in(open_page(running, with_weights=False), running)
    search(page, "coffee")
    expect(page.get_by_label("Preset weights")).to_be_hidden()
    expect(page.locator("#spread")).to_contain_text("6 good matches")
    press(page, "Fine-tune")
    leave_by(page, "1999 1")
    assert shown(page) == [photos["coffee-0"]]
    expect(page.get_by_label("Preset weights")).to_be_visible()


def test_a_thumb_up_takes_back_that_nothing_matches(page, photos):
    search(page, "a giraffe")
    expect(nothing := page.get_by_text("Nothing here looks like that")).to_be_visible()
    page.locator(".tile [data-key=u]").first.click()
    expect(nothing).to_be_hidden()


def test_on_a_phone_results_start_on_the_first_screen_and_a_tap_opens_them(
    open_page, running, photos
):
    asked = {"examples": [photos[f"cat-{n}"] for n in range(5)], "colours": ["#d62828", "#2455c3"]}
    found = running.script.post(
        "searches/", text="a cat", orientation="landscape", albums=[running.album], **asked
    )
    page = signed_in(open_page(running, **PHONE), running)
    page.goto(f"/search/{found['id']}/")
    first = page.locator(".tile").first.bounding_box()
    assert first["y"] + first["height"] < PHONE["viewport"]["height"]
    page.locator(".tile .open").first.tap(position={"x": 60, "y": 30})
    tool(page, "Favourite").tap()
    expect(page.locator(".tile").first.get_by_label("Favourite")).to_be_checked()
    page.wait_for_selector('.pswp__img[src*="preview"]')
    page.mouse.move(330, 300)
    page.mouse.down()
    page.mouse.move(40, 300, steps=6)
    page.mouse.up()
    page.wait_for_url(f"**#photo={shown(page)[1]}")


def test_the_timeline_jumps_in_one_request_and_holds_few_tiles(page, dated):
    page.goto("/")
    fetched = []
    page.on("request", lambda request: "start=" in request.url and fetched.append(request.url))
    page.get_by_label("Jump to a month").select_option("2010-04")
    expect(page.locator(".day").first).to_contain_text("Mon 5 Apr Kyoto")
    assert (len(fetched), shown(page)[0]) == (1, dated[3][-1])
    expect(tile(page, dated[3][-1])).to_be_in_viewport()
    most = 0
    while not tile(page, dated[-1][-1]).count() or page.evaluate("scrollY"):
        page.mouse.wheel(0, -700)
        page.wait_for_timeout(60)
        most = max(most, len(shown(page)))
    assert most < 0.6 * MONTHS * A_MONTH
    page.wait_for_url(lambda url: "start=" not in url)
    page.mouse.wheel(0, 4000)
    page.wait_for_url("**start=2011*")
    at_top = page.evaluate("""[...document.querySelectorAll(".tile")]
        .find((tile) => tile.getBoundingClientRect().top > 300).dataset.photo""")
    before = tile(page, at_top).bounding_box()
    page.reload()
    assert tile(page, at_top).bounding_box() == pytest.approx(before, abs=2)


def test_a_day_is_selected_whole_and_the_viewer_steps_back_from_a_jump(page, dated):
    page.goto("/?start=2010-06")
    page.get_by_label("Select all of Sat 5 Jun 2010").click()
    expect(page.locator("[data-count]")).to_have_text(str(A_MONTH))
    page.keyboard.press("Escape")
    view(page, dated[5][-1])
    assert step(page, "ArrowLeft") == dated[6][0]
    page.keyboard.press("Escape")
    expect(tile(page, dated[5][-1])).to_be_in_viewport()


def test_a_selection_outlasts_a_jump_and_back_undoes_one(page, dated):
    page.goto("/?start=2010-02")
    tile(page, first := dated[1][-1]).locator(".pick").click()
    month = page.get_by_label("Jump to a month")
    page.route("**start=2011-12", lambda route: route.abort(), times=1)
    month.select_option("2011-12")
    expect(month).to_have_value("2010-02")
    press(page, "Try again")
    tile(page, dated[-1][-1]).locator(".pick").click()
    expect(page.locator("[data-count]")).to_have_text("2")
    month.select_option("2010-02")
    expect(page.locator(f'#timeline [data-photo="{first}"] .pick')).to_be_checked()
    expect(page.locator("[data-count]")).to_have_text("2")
    page.go_back()
    expect(page.locator("#timeline").locator(tile(page, dated[-1][-1]))).to_be_in_viewport()


def test_a_trip_becomes_an_album_and_a_place_a_search(page, dated):
    page.goto("/trips/")
    with page.expect_navigation():
        page.locator("li", has_text="Kyoto, 5 April 2010").get_by_text("Make an album").click()
    assert shown(page) == dated[3]
    page.goto("/browse/places/")
    page.get_by_role("link", name="Kyoto, Japan").click()
    expect(page.get_by_role("button", name="Place: Kyoto", exact=True)).to_be_visible()
