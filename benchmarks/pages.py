"""How the pages feel in a slow browser on a slow network."""

import json
import random
import shutil
import statistics
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from playwright.sync_api import CDPSession, Page, sync_playwright

from benchmarks import library, memories, photos
from benchmarks.measuring import row, session_of, site_at, table
from retrieval.store import index

SLOWDOWN = 4
NETWORK = {"offline": False, "latency": 20, "downloadThroughput": 1.25e6, "uploadThroughput": 6e5}
SCREENS = {"Desktop": (1280, 800, 1), "Phone": (390, 760, 3)}
SEARCHES, STEPS = 9, 15
SCROLL = {"x": 200, "y": 400, "yDistance": -6000, "speed": 1500}  # pixels, and pixels a second
DROPPED = ("frames dropped while scrolling, %", "frames that the main thread missed, %")
LOOK_MS = 700


def run(options: Namespace) -> None:
    user = library.owner()
    real = photos.found_in(options.photos) or photos.generated(1000, (384, 256))
    library.grow(user, real, options.sizes[0])
    index.backend().sync()
    cookie, columns = session_of(user), []
    with site_at(settings.DATA_DIR) as site, sync_playwright() as playwright:
        site.start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, height, density in SCREENS.values():
            context = browser.new_context(
                base_url=site.url,
                viewport={"width": width, "height": height},
                device_scale_factor=density,
                is_mobile=density > 1,
            )
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": cookie, "url": site.url}])
            context.add_init_script(path=Path(__file__).with_suffix(".js"))
            page = context.new_page()
            columns.append(dict(_figures(page, context.new_cdp_session(page))))
            context.close()
    table(f"Pages, with {options.sizes[0]:,} photos", "", *SCREENS)
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def _figures(page: Page, tools: CDPSession) -> Iterator[tuple[str, float]]:
    tools.send("Network.enable")
    tools.send("Network.emulateNetworkConditions", NETWORK)
    tools.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
    page.goto("/", wait_until="networkidle")
    yield from zip((f"Timeline: {name}" for name in DROPPED), _dropped(page, tools), strict=True)
    yield "Timeline: layout shift", page.evaluate("watched.shift")
    times, shifts = zip(*(_search(page) for _ in range(SEARCHES)), strict=True)
    yield "Enter to the first row of results, ms", statistics.median(times)
    yield "The slowest of those", max(times)
    yield "Results: the largest layout shift", max(shifts)
    yield from zip((f"Results: {name}" for name in DROPPED), _dropped(page, tools), strict=True)
    page.locator(".tile [data-views]").first.press("Enter")
    page.wait_for_selector(".pswp .known", state="attached")
    yield "A step in the viewer, ms", statistics.median(_step(page) for _ in range(STEPS))


def _search(page: Page) -> tuple[float, float]:
    """For words that were never asked before."""
    page.fill("[name=q]", f"{random.choice(memories.SUBJECTS)} {random.random():.4f}")
    page.wait_for_timeout(LOOK_MS)
    with page.expect_navigation(wait_until="commit"):
        page.keyboard.press("Enter")
    time = page.evaluate("watched.firstRow()")
    page.wait_for_load_state("networkidle")
    return time, page.evaluate("watched.shift")


def _dropped(page: Page, tools: CDPSession) -> tuple[float, float]:
    """Of the frames that the screen should show, and of those that scripts could have drawn."""
    browser = page.context.browser
    assert browser
    browser.start_tracing(page=page, categories=["benchmark", "cc"])
    page.evaluate("watched.countFrames()")
    tools.send("Input.synthesizeScrollGesture", SCROLL)
    by_scripts = 100 * page.evaluate("watched.droppedShare()")
    events = json.loads(browser.stop_tracing())["traceEvents"]
    frames: dict[int, set[str]] = defaultdict(set)
    for event in events:
        report = event.get("args", {}).get("frame_reporter", {})
        if report.get("scroll_state", "SCROLL_NONE") != "SCROLL_NONE":
            frames[report["frame_sequence"]].add(report["state"])
    due = [states for states in frames.values() if states != {"STATE_NO_UPDATE_DESIRED"}]
    shown = sum(any("PRESENTED" in state for state in states) for states in due)
    return 100 * (1 - shown / len(due)), by_scripts


def _step(page: Page) -> float:
    page.wait_for_timeout(LOOK_MS)
    return float(page.evaluate("watched.step()"))
