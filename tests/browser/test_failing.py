"""A request that fails says so, keeps the page, and can be tried again."""

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import press, search, tile
from tools.servers import PASSWORD


@pytest.mark.parametrize(
    ("fail", "message"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502), "went wrong on the server"),
    ],
)
def test_scrolling_goes_on_after_a_failed_request(page, photos, fail, message):
    page.route("**/results/?offset=*", fail)
    search(page, "a photo")
    page.locator(".tile").last.scroll_into_view_if_needed()
    expect(page.locator("#toast")).to_contain_text(message)
    page.unroute_all()
    press(page, "Try again")
    expect(page.locator(".tile")).to_have_count(len(photos))


def test_after_a_session_has_ended_a_thumb_is_given_by_signing_in_and_trying_again(page, photos):
    search(page, "a cat")
    page.context.clear_cookies()
    tile(page, photos["cat-0"]).get_by_label("Thumb up").click()
    expect(page.locator("#toast")).to_contain_text("You have been signed out")

    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in").click()
    opened.value.get_by_label("Username").fill("admin")
    opened.value.get_by_label("Password").fill(PASSWORD)
    with opened.value.expect_navigation():
        press(opened.value, "Sign in")
    press(page, "Try again")
    expect(page.locator("#tray li")).to_have_count(1)


def test_the_sign_in_page_is_never_put_inside_another(page, photos):
    page.goto(f"/photos/{photos['cat-0']}/")
    page.context.clear_cookies()
    page.get_by_text("How this photo is seen").click()
    expect(page.locator("#toast")).to_contain_text("You have been signed out")
    expect(page.locator("[type=password]")).to_have_count(0)
