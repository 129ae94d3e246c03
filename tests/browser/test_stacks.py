"""Stacks, and thumbs for one part, with a real worker that stacks."""

import pytest
from playwright.sync_api import expect

from tests import pictures
from tests.browser.conftest import press, search, settled, tile
from tools.servers import Site, until


@pytest.fixture(scope="module")
def running(model, tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site") / "data", CBIR_STACKS="1") as site:
        site.start()
        site.script = site.claim()
        yield site


@pytest.fixture(scope="module")
def photos(running):
    files = pictures.views(["coffee"], 3) | pictures.views(["cat", "rocket", "astronaut"], 1)
    running.album, by_file = running.script.album(
        {f"{number}.jpg": content for number, content in enumerate(files.values())}
    )
    until(lambda: not running.script.counts(running.album)["refining"])
    return dict(zip(files, by_file.values(), strict=True))


def test_a_stack_is_one_tile_that_opens_and_is_selected_as_a_whole(page, running, photos):
    page.goto(f"/albums/{running.album}/")
    visible, stack = page.locator(".tile:visible"), page.get_by_label("A stack of 3")
    expect(visible).to_have_count(4)
    stack.click()
    expect(visible).to_have_count(6)
    page.reload()
    expect(visible).to_have_count(6)
    stack.click()
    page.locator(".tile", has=stack).locator(".pick").click()
    expect(page.locator("[data-count]").first).to_have_text("3")
    stack.click()
    page.locator(".tile.unfolded .pick").last.click()
    expect(page.locator(".pick:checked")).to_have_count(2)
    stack.click()
    expect(page.locator(".pick:checked")).to_have_count(3)


def test_results_stack_and_the_keyboard_steps_over_what_is_folded(page, photos):
    search(page, "coffee")
    expect(page.locator(".tile:visible")).to_have_count(4)
    page.locator(".tile .open").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".tile:visible .open").nth(1)).to_be_focused()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("d")
    expect(page.locator("#tray li")).to_have_count(3)
    page.keyboard.press("s")
    expect(page.locator(".tile:visible")).to_have_count(6)


def test_a_box_drawn_under_why_gets_a_thumb_of_its_own(page, photos):
    search(page, "a flag")
    tile(page, photos["astronaut-0"]).get_by_label("Why this?").click()
    expect(page.locator("#why .box")).to_be_visible()
    frame = page.locator("#why .frame").bounding_box()
    page.mouse.move(frame["x"] + 2, frame["y"] + 2)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] / 4, frame["y"] + frame["height"] / 2)
    page.mouse.up()
    press(page, "This part")
    settled(page)
    expect(page.locator("#tray li")).to_have_text("part")
    (box,) = page.request.get(f"/api/v1/searches/{page.url.split('/')[-2]}/").json()["boxes"]
    assert (box["width"], box["height"]) == pytest.approx((0.25, 0.5), abs=0.03)
