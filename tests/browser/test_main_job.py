from playwright.sync_api import expect

from tests import pictures
from tests.browser.conftest import (
    confirm,
    hand_over,
    leave_by,
    press,
    search,
    settled,
    shown,
    signed_in,
    tile,
)
from tests.pictures import jpeg, write_folder
from tools.servers import PASSWORD, until


def drop_folders(page, *folders):
    """Through the browser's own input pipeline, since a script cannot make a folder's entry."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, folders)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 400, "data": data})


def first_names(page, count):
    return [
        name.partition("_")[0]
        for name in page.locator(".tile img").evaluate_all("all => all.map(image => image.alt)")[
            :count
        ]
    ]


def test_a_newcomer_uploads_a_folder_searches_three_ways_and_gives_thumbs(
    site, open_page, tmp_path
):
    page = open_page(site)
    page.goto(site.start())
    page.get_by_label("Username").fill("ada")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    leave_by(page, "Create account")

    files = {
        f"{folder}/{folder[0]}_{n}.jpg": jpeg(subject, n)
        for subject, folder in {"cat": "xx", "coffee": "yy", "rocket": "zz"}.items()
        for n in range(5)
    }
    drop_folders(
        page,
        write_folder(
            tmp_path / "Holiday", files | {"x_loose.jpg": jpeg("cat", 9), "broken.jpg": b"no photo"}
        ),
    )
    expect(page.get_by_role("heading", name="Holiday")).to_be_visible()
    expect(page.locator(".notice")).to_contain_text("16 added, 1 failed")
    expect(page.locator(".notice")).to_contain_text("broken.jpg: This is not a photo")
    expect(page.locator("#progress")).to_contain_text("16 photos")
    press(page, "Use folder names as categories")
    page.locator("#confirm [value=yes]").click()
    expect(page.locator("#toast")).to_contain_text("15 labels")

    search(page, "a kitten")
    assert first_names(page, 6) == ["x"] * 6
    for event, subject, name in (("drop", "coffee", "y"), ("paste", "rocket", "z")):
        page.goto("/")
        hand_over(page, event, jpeg(subject, 8))
        assert first_names(page, 5) == [name] * 5

    def by_category():
        page.goto("/explore/")
        page.get_by_role("link", name="xx").click()
        page.wait_for_url("**/search/*/")
        return len(shown(page)) == 6

    until(by_category, pause=0.5)
    expect(page.locator(".badge.predicted")).to_have_count(1)

    page.goto("/")
    search(page, "a photo")
    before = page.locator(".weight output").all_inner_texts()
    for name, thumb in (("y_0", "Thumb up"), ("y_1", "Thumb up"), ("x_0", "Thumb down")):
        page.locator(".tile", has=page.get_by_alt_text(f"{name}.jpg")).get_by_label(thumb).click()
        settled(page)
    page.reload()
    press(page, "Show the best first")
    settled(page)
    assert first_names(page, 3) == ["y"] * 3
    assert page.locator(".weight output").all_inner_texts() != before
    expect(page.locator("#tray li")).to_have_count(3)
    press(page, "Undo")
    expect(page.locator("#tray li")).to_have_count(2)


def test_an_interrupted_upload_resumes_without_sending_again_what_arrived(page, running, tmp_path):
    folder = write_folder(
        tmp_path / "Resumed",
        {f"{n}.jpg": pictures.encoded(pictures.blobs(1000 + n, (16, 16))) for n in range(60)},
    )
    requests = []
    page.route(
        "**/albums/*/photos/",
        lambda route: (
            requests.append(route),
            route.continue_() if len(requests) == 1 else route.fulfill(status=500),
        ),
    )
    page.goto("/albums/")
    page.locator("#pick-folder").set_input_files(folder)
    expect(page.get_by_role("alert")).to_contain_text("35 files are still to be sent")
    page.unroute_all()
    page.goto("/albums/")
    page.locator("#pick-folder").set_input_files(folder)
    expect(page.locator(".notice")).to_contain_text("35 added, 25 duplicates.")
    assert len(shown(page)) == 60
    with page.expect_navigation():
        page.get_by_role("link", name="See the report").click()
    expect(page.locator(".tabs")).to_contain_text("Added (35) Duplicate (25)", use_inner_text=True)
    page.get_by_role("link", name="Resumed", exact=True).click()
    page.get_by_label("Album menu").click()
    press(page, "Delete album")
    confirm(page)


def test_two_folders_dropped_on_a_start_page_with_photos_become_two_albums(page, running, tmp_path):
    folders = [
        write_folder(tmp_path / name, {"1.jpg": pictures.encoded(pictures.blobs(name))})
        for name in ("Spring", "Autumn")
    ]
    drop_folders(page, *folders)
    expect(page.locator(".notice span")).to_contain_text(
        ["Upload to Spring finished: 1 added.", "Upload to Autumn finished: 1 added."]
    )
    for album in running.script.get("albums/")["results"]:
        if album["name"] in {"Spring", "Autumn"}:
            running.script.call("DELETE", f"albums/{album['id']}/")


def test_albums_are_renamed_shared_and_sorted_into(page, running, photos):
    def select(*places):
        for place in places:
            page.locator(".tile .pick").nth(place).click(modifiers=["Shift"] if place else [])

    page.goto(f"/albums/{running.album}/")
    select(0, 3)
    expect(page.locator("#selection")).to_contain_text("4 selected")
    press(page, "Add to album")
    page.locator("#add").get_by_label("Its name").fill("Picks")
    leave_by(page, "Add")
    assert len(shown(page)) == 4
    select(0)
    press(page, "Move")
    with page.expect_navigation():
        page.locator("#move").get_by_role("button", name="Move").click()
    select(0)
    press(page, "Remove")
    confirm(page)
    assert len(shown(page)) == 2

    page.get_by_label("Album menu").click()
    press(page, "Rename or describe")
    page.locator("#rename input").fill("Thought better of")
    press(page, "Cancel")
    page.get_by_label("Album menu").click()
    press(page, "Rename or describe")
    expect(page.locator("#rename input")).to_have_value("Picks")
    page.locator("#rename input").fill("Best <b>ones</b>")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Best <b>ones</b>")
    running.script.post("users/", username="grace")
    press(page, "Share")
    page.get_by_label("User name").fill("grace")
    press(page, "Give access")
    press(page, "Show places")
    expect(page.locator("#shares")).to_contain_text("viewer, sees places")
    press(page, "Stop sharing")
    expect(page.locator("#shares")).to_contain_text("Only you")


def test_a_photo_is_viewed_described_deleted_and_restored(page, photos):
    page.goto(f"/photos/{photos['copy']}/")
    expect(page.locator(".facts")).to_contain_text("3 February 2001, 04:05")
    expect(page.locator(".facts")).to_contain_text("Acme One")
    page.get_by_label("Title").fill("Old bike")
    page.get_by_label("Tags").fill("garage, red")
    leave_by(page, "Save")
    expect(page.locator("#toast")).to_have_text("Saved.")
    expect(page.get_by_label("Tags")).to_have_value("garage, red")
    page.get_by_label("Title").fill("Not saved")
    page.once("dialog", lambda question: question.dismiss())
    with page.expect_event("dialog"):
        page.get_by_label("Previous photo").click(no_wait_after=True)
    expect(page.get_by_label("Title")).to_have_value("Not saved")
    page.get_by_label("Title").fill("Old bike")
    page.get_by_label("Title").blur()
    with page.expect_navigation():
        page.keyboard.press("ArrowLeft")

    page.goto("/duplicates/")
    assert shown(page) == [photos["motorcycle-0"], photos["copy"]]
    press(page, "Select the spare copies")  # The small one has the only date.
    expect(page.locator(".pick:checked")).to_have_count(0)
    for box in page.locator(".pick").all():
        box.check(force=True)
    press(page, "Move to the trash")
    expect(page.locator("#confirm")).to_contain_text("every copy of one picture")
    press(page, "Cancel")
    page.locator(".pick").first.uncheck(force=True)
    page.locator("#selection").get_by_role("button", name="Move to the trash").click()
    expect(page.locator("#confirm")).to_contain_text("selected copies")
    confirm(page)
    expect(page.get_by_text("No near-duplicates")).to_be_visible()
    page.goto("/trash/")
    page.get_by_alt_text("Old bike").click()
    leave_by(page, "Restore")
    page.goto("/duplicates/")
    assert len(shown(page)) == 2


def test_a_selection_is_described_and_only_what_was_filled_in_changes(page, running, photos):
    path = f"photos/{photos['dots-1']}/"
    running.script.call(
        "PATCH", path, json={"caption": "Kept", "rating": 2, "taken_at": "2001-02-03T04:05"}
    )
    page.goto(f"/albums/{running.album}/")
    tile(page, photos["dots-1"]).locator(".pick").click()
    press(page, "Describe")
    page.get_by_label("Place", exact=True).fill("Kyoto")
    page.get_by_label("Shift the dates by").fill("-2")
    leave_by(page, "Save")
    page.goto(f"/{path}")
    for text in ("3 February 2001, 02:05", "set here", "Kyoto, Japan", "★★☆☆☆"):
        expect(page.locator(".facts")).to_contain_text(text)
    expect(page.locator(".told")).to_have_text("Kept")
    press(page, "Use what the file says")
    confirm(page)
    expect(page.locator(".facts")).not_to_contain_text("Kyoto")


def test_a_token_is_made_and_the_reference_loads_offline(page, running):
    page.goto("/account/")
    page.get_by_label("What it is for").fill("cron")
    press(page, "Create token")
    expect(page.locator("#tokens")).to_contain_text("cron")
    token = page.locator("#revealed input").input_value()
    assert running.script.send("GET", "users/me/", headers={"Authorization": f"Token {token}"}).ok
    page.get_by_role("link", name="API reference").click()
    page.get_by_text("/api/v1/searches/{id}/feedback/").click()
    expect(page.get_by_text("Add thumbs to the earlier ones.")).to_be_visible()


def test_two_people_save_different_fields_and_both_edits_stay(open_page, page, running, photos):
    path = f"photos/{photos['dots-0']}/"
    running.script.call("PATCH", path, json={"tags": ["Paris, France", "old"]})
    second, third = (signed_in(open_page(running), running) for _ in range(2))
    for each in (page, second, third):
        each.goto(f"/{path}")
    page.get_by_label("Title").fill("Spots")
    for each, old, new in ((second, "old", "one"), (third, "old", "old, two")):
        each.get_by_label("Tags").fill(each.get_by_label("Tags").input_value().replace(old, new))
    for each in (page, second, third):
        leave_by(each, "Save")
    photo = running.script.get(path)
    assert (photo["title"], photo["tags"]) == ("Spots", ["Paris, France", "one", "two"])


def test_a_link_is_named_and_does_not_outlast_a_refused_invitation(page):
    page.goto("/people/")
    page.get_by_label("User name").fill("hedy")
    press(page, "Invite")
    expect(page.locator("#people")).to_contain_text("hedy")
    expect(page.locator("#revealed")).to_contain_text("Send this link to hedy")
    page.get_by_label("User name").fill("Hedy")
    press(page, "Invite")
    expect(page.locator("#toast")).to_contain_text("taken")
    expect(page.locator("#revealed")).to_be_hidden()
