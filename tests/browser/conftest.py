"""Chromium against the real server and worker. Any script error or CSP violation fails a test."""

import base64
import os
import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import pictures
from tests.conftest import require

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    found = [
        os.environ.get("CBIR_TEST_CHROMIUM"),
        *map(shutil.which, ("chromium", "chromium-browser", "google-chrome")),
    ]
    program = require(
        next(filter(None, found), None), "Chromium on the PATH, or named by CBIR_TEST_CHROMIUM"
    )
    with sync_playwright() as playwright:

        @cache
        def launched(back_forward_cache):
            # Playwright switches that cache off, which no one's own browser does.
            kept_on = ["--disable-back-forward-cache"] if back_forward_cache else []
            return playwright.chromium.launch(executable_path=program, ignore_default_args=kept_on)

        yield launched


@pytest.fixture
def open_page(chromium):
    contexts, problems = [], []

    def opened(site, back_forward_cache=False, with_weights=True, **options):
        contexts.append(
            chromium(back_forward_cache).new_context(
                base_url=site.url, **{"viewport": {"width": 1280, "height": 900}} | options
            )
        )
        if with_weights:  # As for someone who has opened them before.
            contexts[-1].add_init_script("if (origin !== 'null') localStorage.weights ??= 'open'")
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on(
            "console",
            lambda line: "Content Security Policy" in line.text and problems.append(line.text),
        )
        page.on(
            "request",
            lambda request: (
                request.url.startswith((site.url, "data:")) or problems.append(request.url)
            ),
        )
        return page

    yield opened
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="module")
def photos(running):
    """Ids by name, in an album called Samples."""
    files = pictures.views(["cat", "coffee", "rocket", "motorcycle"], 6)
    files |= {f"dots-{seed}": pictures.encoded(pictures.blobs(seed)) for seed in range(40)}
    files |= {
        "red": pictures.encoded(pictures.flat((214, 40, 40))),
        "meadow": pictures.encoded(pictures.halves((125, 183, 232), (47, 125, 50))),
    }
    files["copy"] = pictures.encoded(
        pictures.view("motorcycle").reduce(2),
        exif=pictures.exif("2001:02:03 04:05:06", Model="Acme One"),
    )
    # File names that say nothing, so that words cannot match them.
    running.album, by_file = running.script.album(
        {f"{number}.jpg": content for number, content in enumerate(files.values())}, "Samples"
    )
    return dict(zip(files, by_file.values(), strict=True))


@pytest.fixture
def page(open_page, running, photos):
    return signed_in(open_page(running), running)


def signed_in(page, site):
    page.context.add_cookies(
        [
            {"name": name, "value": value, "url": site.url}
            for name, value in site.browser.cookies.items()
        ]
    )
    page.goto("/")
    return page


def shown(page):
    return [
        int(photo)
        for photo in page.locator(".tile").evaluate_all(
            "tiles => tiles.map(tile => tile.dataset.photo)"
        )
    ]


def subjects(page, photos, count):
    names = {photo: name.partition("-")[0] for name, photo in photos.items()}
    return [names[photo] for photo in shown(page)[:count]]


def tile(page, photo):
    return page.locator(f'.tile[data-photo="{photo}"]')


def search(page, words):
    page.get_by_label("Search words").fill(words)
    with page.expect_navigation():
        page.get_by_label("Search words").press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def leave_by(page, name):
    with page.expect_navigation():
        press(page, name)


def confirm(page):
    with page.expect_navigation():
        page.locator("#confirm [value=yes]").click()


def settled(page):
    expect(page.locator("#results")).not_to_have_attribute("aria-busy", "true")


def hand_over(page, event, content):
    """Drops or pastes a file."""
    script = """([type, encoded]) => {
        const data = new DataTransfer();
        data.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], "q.jpg"));
        const options = { dataTransfer: data, clipboardData: data, bubbles: true };
        const Kind = type === "drop" ? DragEvent : ClipboardEvent;
        document.querySelector("[name=q]").dispatchEvent(new Kind(type, options));
    }"""
    with page.expect_navigation():
        page.evaluate(script, [event, base64.b64encode(content).decode()])
