"""The real server and worker, with the setting as it is by default."""

from playwright.sync_api import expect

from tests import pictures
from tests.browser.conftest import press, signed_in
from tests.writing import SIGN, written

LINES = [*SIGN, "<b>Cakes</b> & tea"]


def test_a_photos_text_appears_on_its_page_and_can_be_copied(site, open_page):
    del site.environment["CBIR_READ_TEXT"]
    site.start()
    _, photos = site.claim().album({"sign.jpg": pictures.encoded(written(LINES))})
    page = signed_in(open_page(site, permissions=["clipboard-read", "clipboard-write"]), site)
    page.goto(f"/photos/{photos['sign.jpg']}/")
    expect(page.get_by_role("region", name="Text in this photo")).to_have_text(" ".join(LINES))

    press(page, "Copy text")
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == LINES

    # As on plain HTTP.
    page.evaluate(
        "navigator.clipboard.writeText('').then(() => { navigator.clipboard.writeText = null })"
    )
    press(page, "Copy text")
    assert page.evaluate("navigator.clipboard.readText()").splitlines() == LINES

    assert "onnx" not in site.log.read_text().lower()
    for web in site.processes("uvicorn"):
        assert not any("cv2" in each.path for each in web.memory_maps())
