import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import leave_by, press, search, signed_in, tile
from tools.servers import until


@pytest.fixture
def labelled(running, photos):
    for subject in ("cat", "rocket"):
        running.script.post(
            "labels/", category=subject, photos=[photos[f"{subject}-{n}"] for n in range(4)]
        )
    yield
    for category in running.script.get("categories/")["results"]:
        running.script.call("DELETE", f"categories/{category['id']}/")


def test_labelling_by_keys_and_accepting_suggestions(page, running, photos, labelled):
    def categories(name):
        return running.script.get(f"photos/{photos[name]}/")["categories"]

    page.goto("/curate/")
    page.get_by_placeholder("New category").fill("Drinks")
    page.keyboard.press("Enter")
    expect(page.locator(".keyed li")).to_have_count(3)
    for name, key, undone in (
        ("dots-1", "3", True),
        ("coffee-0", "3", False),
        ("coffee-1", "3", False),
    ):
        tile(page, photos[name]).click()
        page.keyboard.press(key)
        expect(tile(page, photos[name])).to_have_count(0)
        if undone:
            page.keyboard.press("z")
            expect(tile(page, photos[name]).locator(".open")).to_be_focused()
    tile(page, photos["dots-2"]).click()
    page.keyboard.press("Shift+Digit1")
    expect(page.locator(".caption")).to_have_text("not cat")

    until(
        lambda: [
            each
            for each in running.script.get("classifiers/")["results"]
            if each["status"] == "ready" and len(each["classes"]) == 3
        ]
    )
    page.get_by_role("link", name="Suggestions").click()
    tile(page, photos["cat-5"]).click()
    page.keyboard.press("a")
    expect(page.get_by_text("Nothing to show")).to_be_visible()
    assert (categories("coffee-5"), categories("cat-4"), categories("cat-5")) == (
        ["Drinks"],
        ["cat"],
        [],
    )


def test_training_and_reading_a_report(page, labelled):
    page.goto("/curate/classifiers/")
    page.get_by_text("Train with other settings").click()
    page.get_by_label("Kind").first.select_option("SVM, RBF")
    leave_by(page, "Train on photos")
    version = page.locator("#versions li", has_text="SVM, RBF")
    expect(version).to_contain_text("In use")
    version.get_by_role("link").click()
    expect(page.locator(".matrix .right")).to_have_text(["4", "4"])

    page.get_by_role("link", name="Evaluate").click()
    leave_by(page, "Compare")
    expect(
        page.get_by_role("region", name="Methods").get_by_role("row", name="Default")
    ).to_contain_text("100.0%")
    expect(page.locator(".chart")).to_have_count(3)
    expect(page.locator(".worst img").first).to_be_visible()
    page.get_by_role("link", name="Evaluate").click()
    leave_by(page, "Make the papers' tables")
    expect(page.get_by_role("heading", name="Thesis Table 5.4")).to_be_visible()


def test_a_search_becomes_a_category_and_a_file_is_previewed_and_imported(
    page, running, photos, labelled, tmp_path
):
    search(page, "a motorcycle")
    tile(page, photos["motorcycle-2"]).get_by_label("Thumb up").click()
    expect(page.locator("#tray li")).to_have_count(1)
    page.get_by_label("Search menu").click()
    press(page, "Turn into a category")
    page.get_by_label("Category name").fill("Bikes")
    leave_by(page, "Propose labels")
    page.get_by_role("button", name="Accept page").click()
    expect(page.get_by_text("Nothing to show")).to_be_visible()

    page.get_by_role("link", name="Categories").click()
    for row, said in ((b"none.jpg", "Line 2: no photo"), (b"19.jpg", "19.jpg: add “Bikes”")):
        page.get_by_label("CSV file").set_input_files(
            {"name": "labels.csv", "mimeType": "text/csv", "buffer": b"file;label\n%s;bikes" % row}
        )
        press(page, "Preview")
        expect(page.locator("#label-file")).to_contain_text(said)
    press(page, "Import")
    page.locator("li", has_text="Bikes 2 photos").get_by_role("button", name="Rename").click()
    page.locator("#rename [name=name]").fill("Motorbikes")
    leave_by(page, "Save name")
    page.locator("li", has_text="Motorbikes").get_by_role("button", name="Merge").click()
    page.get_by_label("Merge it into").select_option("rocket")
    expect(page.locator("#merge")).to_contain_text("moves 2 labels to “rocket”")
    leave_by(page, "Merge labels")
    expect(page.locator("li", has_text="rocket 6 photos")).to_be_visible()


def test_a_wrong_label_is_corrected_by_clicking_it_even_after_back_and_a_failure(
    page, running, photos, labelled
):
    def categories():
        return [running.script.get(f"photos/{photos[name]}/")["categories"] for name in doubted]

    doubted = {"cat-4": "rocket", "rocket-4": "cat"}
    for name, category in doubted.items():
        running.script.post("labels/", category=category, photos=[photos[name]])
    page.goto("/curate/?view=doubted")
    tile(page, photos["cat-4"]).click()
    page.get_by_role("link", name="Categories").click()
    page.go_back()
    expect(page.locator("#review")).to_contain_text("Correct 1, keep 1")
    page.route("**/labels/review/", lambda route: route.abort(), times=1)
    page.keyboard.press("a")
    press(page, "Try again")
    expect(page.get_by_text("Nothing to show")).to_be_visible()
    assert categories() == [["cat"], ["cat"]]
    expect(page.get_by_role("button", name="Not cat", exact=True)).to_be_disabled()


def test_a_region_is_labelled_by_clicking_it(page, photos):
    page.goto(f"/photos/{photos['meadow']}/")
    press(page, "Label regions")
    page.locator("[data-region]").first.click()
    page.get_by_label("Or a new keyword").fill("Haze")
    page.keyboard.press("Enter")
    expect(page.locator(".picker .labelled")).to_have_attribute("data-label", "haze")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_no_page_has_a_serious_accessibility_violation_or_scrolls_sideways(
    open_page, running, photos, labelled, scheme, width
):
    script, problems = running.script, []
    page = signed_in(
        open_page(running, color_scheme=scheme, viewport={"width": width, "height": 800}), running
    )
    found = script.post("searches/", examples=[photos["cat-0"]], colours=["#d62828"])["id"]
    script.post(
        f"searches/{found}/feedback/", relevant=[photos["cat-1"]], irrelevant=[photos["red"]]
    )
    version, report = (
        script.post("classifiers/")["id"],
        script.post("evaluations/", album=running.album, queries=3)["id"],
    )
    until(
        lambda: (
            script.get(f"evaluations/{report}/")["status"]
            == script.get(f"classifiers/{version}/")["status"]
            == "ready"
        )
    )
    script.post("picks/add/", photos=[photos["cat-0"], photos["cat-1"]])
    screens = {
        "/": "[data-open=options]",
        f"/search/{found}/": ".tile [data-key=w]",
        f"/search/{found}/?viewing": ".tile [data-views]",
        "/explore/": "",
        "/trips/": "",
        "/browse/tags/": "",
        "/favourites/": "",
        "/picks/": "[data-open=zip]",
        f"/compare/?photos={photos['cat-0']}&photos={photos['cat-1']}": "#closer",
        "/searches/": "",
        "/albums/": "[data-open=new-album]",
        f"/albums/{running.album}/": ".pick",
        "/imports/1/": "",
        f"/photos/{photos['cat-0']}/": ".fold summary",
        "/duplicates/": "",
        "/trash/": "",
        "/account/": "",
        "/people/": "",
        "/status/": "",
        "/curate/?view=suggested": "",
        "/curate/categories/": "",
        "/curate/classifiers/": ".fold summary",
        f"/curate/classifiers/{version}/": "",
        "/curate/evaluations/": "",
        f"/curate/evaluations/{report}/": "",
        "/nowhere/": "",
        "/password/x/y/": "",
    }

    def check(screen):
        violations = (
            Axe()
            .run(page, options={"preload": False, "resultTypes": ["violations"]})
            .response["violations"]
        )
        problems.extend(
            (screen, each["id"], each["nodes"][0]["html"])
            for each in violations
            if each["impact"] in {"serious", "critical"}
        )
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            problems.append((screen, "scrolls sideways"))

    for path, control in screens.items():
        page.goto(path)
        check(path)
        if control:
            page.locator(control).first.click()
            page.wait_for_load_state("networkidle")
            check(f"{path} {control}")
    page.context.clear_cookies()
    page.goto("/")
    check("signing in")
    assert problems == []
