"""Firefox, through WebDriver and the proxy. Any script error or CSP violation fails a test."""

import os
import shutil
import socket

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests import pictures
from tests.conftest import require
from tools.servers import PASSWORD, until

# geckodriver itself turns off updates, telemetry and safe browsing. These are the rest.
QUIET = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# A headless Firefox has no mouse, and would get the pages for touch screens.
MOUSE = {"ui.primaryPointerCapabilities": 6, "ui.allPointerCapabilities": 6}
REPORT_VIOLATIONS = """() => addEventListener("securitypolicyviolation", (event) =>
    console.error(`${event.violatedDirective} blocked ${event.blockedURI}`))"""


class Firefox(webdriver.Firefox):
    def one(self, selector):
        return until(lambda: self.find_elements(By.CSS_SELECTOR, selector))[0]

    def each(self, selector, expression):
        """Read in one step, since the page may be changing."""
        script = f"return [...document.querySelectorAll(arguments[0])].map((it) => {expression})"
        return self.execute_script(script, selector)

    def leave_by(self, action):
        """Asks the page itself, since the driver's address changes before the old page is gone."""
        before = self.execute_script("return location.href")
        action()
        arrived = "return location.href !== arguments[0] && document.readyState === 'complete'"
        until(lambda: self.execute_script(arrived, before))

    def search(self, words):
        (box := self.one("#ask [name=q]")).clear()
        self.leave_by(lambda: box.send_keys(words, Keys.ENTER))

    def shown(self):
        return self.each(".tile img", "it.alt")

    def subjects(self, count):
        return [SUBJECTS[name] for name in self.shown()[:count]]

    def click_on_tile(self, name, control):
        tile = self.one(f'.tile:has(img[alt="{name}"])')
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", tile)
        webdriver.ActionChains(self, duration=0).move_to_element(tile).perform()
        tile.find_element(By.CSS_SELECTOR, control).click()

    def thumb(self, name, direction):
        self.click_on_tile(name, f'[aria-label="Thumb {direction}"]')
        self.settle()

    def settle(self):
        self.one("#results:not([aria-busy=true])")

    def thumbs(self):
        return self.each("#tray li button", "it.className")

    def weights(self):
        """In percent, once the sliders and their numbers have glided to what the server said."""
        (state,) = self.each("#tray", "JSON.parse(it.dataset.state)")
        wanted = [
            100 * state["weights"][each] for each in self.each(".weight", "it.dataset.component")
        ]
        until(lambda: self.each(".weight input", "it.valueAsNumber") == pytest.approx(wanted))
        numbers = self.each(".weight output", "parseInt(it.value)")
        assert numbers == pytest.approx(wanted, abs=0.51)
        return numbers


# File names that say nothing, so that words cannot match them.
SUBJECTS = {f"{n}.jpg": subject for n, subject in enumerate(["cat", "coffee", "rocket"] * 4)}
CAT, COFFEE, ROCKET, OTHER_CAT, OTHER_COFFEE, *_ = SUBJECTS


@pytest.fixture(scope="module")
def browser():
    found = [os.environ.get("CBIR_TEST_FIREFOX"), *map(shutil.which, ("firefox-esr", "firefox"))]
    options = webdriver.FirefoxOptions()
    options.binary_location = require(
        next(filter(None, found), None), "Firefox on the PATH, or named by CBIR_TEST_FIREFOX"
    )
    options.add_argument("-headless")
    options.accept_insecure_certs = options.enable_bidi = True
    # Given the driver's path, Selenium does not run its manager, which downloads and reports.
    service = webdriver.FirefoxService(
        require(shutil.which("geckodriver"), "geckodriver on the PATH"),
        env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
    )
    with socket.socket() as dead_end, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        # The way to any host but this one is a port that takes no connections.
        dead_end.bind(("127.0.0.1", 0))
        preferences = QUIET | MOUSE | {"network.proxy.type": 1}
        for scheme in ("http", "ssl"):
            preferences[f"network.proxy.{scheme}"] = "127.0.0.1"
            preferences[f"network.proxy.{scheme}_port"] = dead_end.getsockname()[1]
        for name, value in preferences.items():
            options.set_preference(name, value)
        with Firefox(options, service) as firefox:
            firefox.set_window_size(1280, 1000)
            firefox.problems = problems = []
            firefox.script.add_javascript_error_handler(lambda error: problems.append(error.text))
            firefox.script.add_console_message_handler(
                lambda line: line.level == "error" and problems.append(line.text)
            )
            firefox.script.pin(REPORT_VIOLATIONS)
            yield firefox


@pytest.fixture(scope="module")
def album(proxied, browser, tmp_path_factory):
    """The page on which Firefox lands, once it has signed in and uploaded the photos."""
    files = {name: pictures.jpeg(subject, n) for n, (name, subject) in enumerate(SUBJECTS.items())}
    files[CAT] += bytes(5 * 2**20)
    folder = pictures.write_folder(tmp_path_factory.mktemp("photos"), files | {"bad.jpg": b"no"})
    browser.get(f"{proxied.public_url}/albums/")
    browser.one("[name=username]").send_keys("admin")
    browser.leave_by(lambda: browser.one("[name=password]").send_keys(PASSWORD, Keys.ENTER))
    paths = "\n".join(map(str, sorted(folder.iterdir())))
    browser.leave_by(lambda: browser.one("#pick-files").send_keys(paths))
    proxied.script.wait(int(browser.one("#upload").get_attribute("data-album")))
    return browser.current_url


@pytest.fixture
def firefox(proxied, browser, album):
    browser.get(proxied.public_url)
    yield browser
    # Reports arrive in order, so this one shows that they work, and that none is on its way.
    browser.execute_script("setTimeout(() => { throw new Error('the end'); })")
    until(lambda: "Error: the end" in browser.problems)
    problems, browser.problems[:] = browser.problems[:], []
    assert problems == ["Error: the end"]


def test_chosen_files_are_uploaded_reported_and_shown(firefox, album):
    firefox.get(album)
    assert "12 added, 1 failed" in firefox.one(".notice").text
    assert "bad.jpg: This is not a photo" in firefox.one(".notice").text
    assert sorted(firefox.shown()) == sorted(SUBJECTS)
    until(lambda: all(firefox.each(".tile img", "it.naturalWidth")))


def test_words_an_image_and_an_example_each_find_their_subject(firefox, tmp_path):
    firefox.search("a kitten")
    assert firefox.subjects(4) == ["cat"] * 4
    (image := tmp_path / "query.jpg").write_bytes(pictures.jpeg("rocket", 20))
    firefox.leave_by(lambda: firefox.one("#ask [type=file]").send_keys(str(image)))
    assert firefox.subjects(4) == ["rocket"] * 4
    firefox.leave_by(lambda: firefox.click_on_tile(COFFEE, '[aria-label="More like this"]'))
    assert firefox.subjects(3) == ["coffee"] * 3


def test_thumbs_change_the_order_and_the_weights_and_outlast_a_reload(firefox):
    firefox.search("a photo")
    before = firefox.weights()
    for name, direction in ((COFFEE, "up"), (OTHER_COFFEE, "up"), (CAT, "down")):
        firefox.thumb(name, direction)
    learnt = firefox.weights()
    assert learnt != before
    firefox.refresh()
    assert (firefox.thumbs(), firefox.weights()) == (["down", "up", "up"], learnt)
    firefox.one("#rerank").click()
    firefox.settle()
    assert firefox.subjects(2) == ["coffee"] * 2
    firefox.one("#tune").click()
    firefox.one("#tray [data-key=z]").click()
    firefox.settle()
    assert firefox.thumbs() == ["up", "up"]


def test_back_after_thumbs_shows_them_takes_more_and_selects_no_other_photo(firefox):
    firefox.search("a photo")
    firefox.thumb(COFFEE, "up")
    firefox.thumb(CAT, "down")
    learnt = firefox.weights()
    firefox.click_on_tile(ROCKET, ".pick")
    firefox.leave_by(firefox.one("nav > a").click)
    firefox.leave_by(firefox.back)
    assert (firefox.thumbs(), firefox.weights()) == (["down", "up"], learnt)
    # Firefox restores ticks by their place, and the thumbs have changed the order.
    assert firefox.each(".tile:has(.pick:checked) img", "it.alt") in ([], [ROCKET])
    firefox.thumb(ROCKET, "down")
    firefox.refresh()
    assert firefox.thumbs() == ["down", "down", "up"]


def test_back_from_a_new_search_shows_the_old_ones_words_and_order(firefox):
    firefox.search("a kitten")
    Select(firefox.one("[name=sort]")).select_by_value("newest")
    firefox.settle()
    firefox.search("a rocket")
    assert firefox.subjects(4) == ["rocket"] * 4
    firefox.leave_by(firefox.back)
    assert firefox.each("#ask [name=q], [name=sort]", "it.value") == ["a kitten", "newest"]
    assert firefox.subjects(12) == ["cat"] * 4


def test_a_page_that_back_returns_to_searches_again_and_forward_keeps_the_thumbs(firefox, album):
    firefox.get(album)
    until(lambda: all(firefox.each(".tile img", "it.complete")))
    firefox.search("a photo")
    firefox.thumb(COFFEE, "up")
    firefox.leave_by(firefox.back)
    assert firefox.each("body", "it.style.cursor") == [""]
    firefox.leave_by(firefox.forward)
    assert firefox.thumbs() == ["up"]
    firefox.leave_by(firefox.back)
    firefox.search("a rocket")
    assert (firefox.subjects(4), firefox.thumbs()) == (["rocket"] * 4, [])


def test_back_after_an_upload_starts_the_next_one_afresh(firefox, proxied, tmp_path):
    pictures.write_folder(
        tmp_path, {f"{name}.jpg": pictures.jpeg(name) for name in ("brick", "grass")}
    )
    firefox.get(f"{proxied.public_url}/albums/")
    firefox.leave_by(lambda: firefox.one("#pick-files").send_keys(str(tmp_path / "brick.jpg")))
    firefox.leave_by(firefox.back)
    until(lambda: firefox.each("#upload .uploading", "it.hidden") == [True], 20)
    firefox.leave_by(lambda: firefox.one("#pick-files").send_keys(str(tmp_path / "grass.jpg")))
    assert "finished: 1 added." in firefox.one(".notice").text
