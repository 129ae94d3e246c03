"""Folders that are imported again and again, while people change them and the library."""

import os

import pytest

from gallery.models import LinkedFile, Photo
from tests import pictures
from tests.people import Shelf, ids
from tests.pictures import jpeg, keyworded, write_folder

BOAT = pictures.view("rocket")


class Drive:
    def __init__(self, person, root, files, *options):
        self.person, self.root, self.options = person, write_folder(root, files), options
        self.scan()
        self.album = Shelf(person.get("albums/")["results"][-1]["id"])
        self.album.update((photo.filename, photo.pk) for photo in Photo.objects.all())

    def scan(self, *options):
        return self.person.scan(self.root, *self.options, *options)

    def write(self, name, content):
        write_folder(self.root, {name: content})

    def touch(self):
        for path in self.root.rglob("*.jpg"):
            os.utime(path, (0, path.stat().st_mtime + 100))

    def shown(self):
        return self.person.listed(f"albums/{self.album.id}/photos/")


@pytest.fixture
def drive(curator, tmp_path):
    files = {"boat.jpg": keyworded(BOAT, "old", "unwanted", title="First"), "cat.jpg": jpeg("cat")}
    return Drive(curator, tmp_path / "Drive", files, "--in-place")


EDITED = keyworded(BOAT, "new", "unwanted", title="Second")
CHANGES = {
    "edited": {"boat.jpg": EDITED},
    "painted over": {
        "boat.jpg": keyworded(pictures.view("coffee"), "new", "unwanted", title="Second")
    },
    "edited and renamed": {"boat.jpg": None, "2019/ship.jpg": EDITED},
    "edited by ExifTool": {"boat.jpg": EDITED, "boat.jpg_original": "boat.jpg"},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_photo_keeps_all_it_had_when_its_file_changes(curator, drive, change):
    boat, second = drive.album["boat.jpg"], curator.album()
    curator.call("PATCH", f"photos/{boat}/", {"tags": ["old", "typed"]})
    curator.post("labels/", category="boats", photos=[boat])
    curator.post(f"albums/{second.id}/add/", photos=[boat])
    search = f"searches/{curator.search(text='a boat')['id']}/"
    curator.post(f"{search}feedback/", relevant=[boat])
    before = (drive.root / "boat.jpg").read_bytes()
    for name, content in CHANGES[change].items():
        if content:
            drive.write(name, before if isinstance(content, str) else content)
        else:
            (drive.root / name).unlink()
    drive.scan()

    photo = curator.photo(boat)
    assert curator.listed("photos/") == set(drive.album.values())
    assert sorted(photo["albums"]) == [drive.album.id, second.id]
    assert (photo["title"], photo["tags"]) == ("Second", ["typed", "new"])
    assert (photo["categories"], photo["status"]) == (["boats"], "ready")
    assert curator.get(search)["relevant"] == [boat]
    assert curator.get(f"photos/{boat}/original/") in CHANGES[change].values()
    assert photo["filename"] == ("ship.jpg" if "renamed" in change else "boat.jpg")
    assert "0 added, 0 duplicate, " in (again := drive.scan())
    assert "updated" not in again


def test_an_edit_of_the_file_never_replaces_what_was_typed(curator, drive):
    boat = drive.album["boat.jpg"]
    curator.call("PATCH", f"photos/{boat}/", {"title": "Typed"})
    curator.post("photos/tag/", photos=[boat], tags=["old"])
    drive.write("boat.jpg", EDITED)
    drive.scan()
    assert (curator.photo(boat)["title"], curator.photo(boat)["tags"]) == (
        "Typed",
        ["old", "unwanted", "new"],
    )


def test_new_pixels_are_found_and_shown(curator, drive):
    boat, page = drive.album["boat.jpg"], curator.page(f"/albums/{drive.album.id}/")
    thumbnail = curator.get(f"photos/{boat}/thumbnail/")
    drive.write("boat.jpg", jpeg("coffee"))
    drive.scan()
    assert ids(curator.search(text="a cup of coffee"))[0] == boat
    assert curator.get(f"photos/{boat}/thumbnail/") != thumbnail
    # Under another URL, or a browser would go on showing the old one.
    url = page[page.index(f"/{boat}/thumbnail/") :].partition('"')[0]
    assert f'{url}"' not in curator.page(f"/albums/{drive.album.id}/")


def test_files_that_swap_names_keep_their_photos(curator, drive):
    boat = (drive.root / "boat.jpg").read_bytes()
    drive.write("boat.jpg", jpeg("cat"))
    drive.write("cat.jpg", boat)
    drive.scan()
    assert curator.photo(drive.album["boat.jpg"])["filename"] == "cat.jpg"
    assert curator.get(f"photos/{drive.album['boat.jpg']}/original/") == boat


def test_a_half_saved_file_costs_nothing(curator, drive):
    drive.write("boat.jpg", b"")
    assert "1 failed" in drive.scan()
    drive.write("boat.jpg", EDITED)
    drive.scan()
    assert drive.shown() == set(drive.album.values())


def test_an_uploaded_original_outlives_an_edit_of_its_twin_in_the_folder(curator, drive):
    cat = drive.album["cat.jpg"]
    curator.upload(drive.album.id, {"cat.jpg": jpeg("cat")})
    curator.call("PATCH", f"photos/{cat}/", {"tags": ["pet"]})
    drive.write("cat.jpg", jpeg("cat", 1))
    drive.scan()
    (edit,) = drive.shown() - set(drive.album.values())
    assert curator.get(f"photos/{cat}/original/") == jpeg("cat")
    assert curator.photo(edit)["tags"] == ["pet"]


def test_a_deleted_file_leaves_no_ghost_and_returns_with_all_it_had(curator, drive):
    cat, second = drive.album["cat.jpg"], curator.album()
    curator.post(f"albums/{second.id}/add/", photos=[cat])
    (drive.root / "#recycle").mkdir()
    (drive.root / "cat.jpg").rename(drive.root / "#recycle/cat.jpg")
    drive.scan()
    assert (curator.listed("trash/"), curator.listed(f"albums/{second.id}/photos/")) == (
        {cat},
        set(),
    )
    drive.write("cat.jpg", jpeg("cat"))
    drive.scan()
    assert sorted(curator.photo(cat)["albums"]) == [drive.album.id, second.id]


def test_a_deleted_file_is_noticed_after_its_drive_came_back_under_another_number(drive):
    LinkedFile.objects.update(device="0")
    (drive.root / "cat.jpg").unlink()
    assert "1 removed" in drive.scan()


@pytest.mark.parametrize("options", [(), ("--in-place",)])
def test_a_rescan_brings_back_nothing_that_was_thrown_out(owner, tmp_path, options):
    names = ["trashed", "moved", "erased", "kept"]
    files = {f"{name}.jpg": keyworded(pictures.blobs(n)) for n, name in enumerate(names)}
    drive, private = Drive(owner, tmp_path / "Drive", files, *options), owner.album()
    trashed, moved, erased, kept = (drive.album[name] for name in files)
    owner.erase(erased)
    owner.call("DELETE", f"photos/{trashed}/")
    owner.post(f"albums/{drive.album.id}/move/", photos=[moved], to=private.id)

    def rename():
        for name in files:
            (drive.root / name).rename(drive.root / f"new-{name}")

    def edit():
        for number, name in enumerate(list(files)[: 4 if options else 3]):
            drive.write(f"new-{name}", keyworded(pictures.blobs(number), "edited"))

    for change in (drive.touch, rename, edit, drive.touch):
        change()
        printed = drive.scan()
        assert (drive.shown(), owner.listed("photos/")) == ({kept}, {kept, moved})
        assert "3 left out" in printed
    assert "3 restored" in drive.scan("--bring-back")
    assert len(drive.shown()) == 4


def test_a_file_that_is_edited_in_the_trash_and_again_once_erased_stays_out(curator, drive):
    curator.call("DELETE", f"photos/{drive.album['boat.jpg']}/")
    drive.write("boat.jpg", EDITED)
    drive.scan()
    curator.post("trash/empty/")
    drive.write("boat.jpg", keyworded(BOAT, "newer"))
    assert "1 left out" in drive.scan()


def test_another_picture_under_an_erased_files_name_is_imported(curator, drive):
    curator.erase(drive.album["cat.jpg"])
    drive.write("cat.jpg", jpeg("coffee"))
    assert "1 added" in drive.scan()


@pytest.mark.parametrize("second_original", ["file", "upload"])
def test_an_edit_of_a_thrown_out_photos_file_stays_out_through_rescans(
    curator, drive, second_original
):
    if second_original == "file":
        drive.write("twin.jpg", (drive.root / "boat.jpg").read_bytes())
        drive.scan()
    else:
        curator.upload(drive.album.id, {"boat.jpg": (drive.root / "boat.jpg").read_bytes()})
    curator.call("DELETE", f"photos/{drive.album['boat.jpg']}/")
    drive.write("boat.jpg", EDITED)
    drive.scan()
    drive.scan()
    (drive.root / "boat.jpg").rename(drive.root / "ship.jpg")
    drive.scan()
    drive.write("ship.jpg", keyworded(BOAT, "newer"))
    drive.scan()
    assert curator.listed("photos/") == {drive.album["cat.jpg"]}


def test_an_editors_upload_does_not_carry_an_erased_photo_back_into_the_folders_album(
    curator, other, drive
):
    curator.erase(drive.album["cat.jpg"])
    curator.share(shared := curator.album(), other, "editor")
    other.upload(shared.id, {"cat.jpg": jpeg("cat")})
    drive.scan()
    assert drive.shown() == {drive.album["boat.jpg"]}


def test_a_deleted_album_is_not_made_again_of_its_photos(curator, drive):
    curator.post(f"albums/{curator.album().id}/add/", photos=[drive.album["cat.jpg"]])
    curator.call("DELETE", f"albums/{drive.album.id}/")
    drive.write("new.jpg", jpeg("coffee"))
    drive.scan()
    assert [each["counts"]["total"] for each in curator.get("albums/")["results"]] == [1, 1]


def test_a_file_that_rots_unseen_never_replaces_its_uploaded_twin(curator, drive):
    curator.upload(drive.album.id, {"cat.jpg": jpeg("cat")})
    modified = (drive.root / "cat.jpg").stat().st_mtime_ns
    drive.write("cat.jpg", jpeg("cat")[:9000] + b"rot" + jpeg("cat")[9003:])
    os.utime(drive.root / "cat.jpg", ns=(0, modified))
    drive.scan("--album=Second")
    assert curator.get(f"photos/{drive.album['cat.jpg']}/original/") == jpeg("cat")


def test_a_renamed_folder_is_followed_and_so_is_a_file_that_empties_its_subfolder(curator, drive):
    drive.root = drive.root.rename(drive.root.with_name("Renamed"))
    (drive.root / "inbox").mkdir()
    (drive.root / "boat.jpg").rename(drive.root / "inbox/boat.jpg")
    drive.scan("--album=Drive")
    for name in ("inbox/boat.jpg", "cat.jpg"):
        (drive.root / name).unlink()
    drive.write("2019/boat.jpg", EDITED)
    drive.scan("--album=Drive")
    assert curator.listed("photos/") == drive.shown() == {drive.album["boat.jpg"]}


def test_a_folder_that_is_renamed_and_given_keywords_brings_nothing_back(curator, drive):
    curator.call("DELETE", f"photos/{drive.album['cat.jpg']}/")
    drive.root = drive.root.rename(drive.root.with_name("Renamed"))
    drive.write("cat.jpg", keyworded(pictures.view("cat"), "new"))
    drive.write("boat.jpg", EDITED)
    drive.scan("--album=Drive")
    assert curator.listed("photos/") == {drive.album["boat.jpg"]}
    assert curator.get(f"photos/{drive.album['boat.jpg']}/original/") == EDITED


def test_a_file_that_was_away_for_a_rescan_returns_with_a_new_keyword(curator, drive):
    (drive.root / "boat.jpg").unlink()
    drive.scan()
    drive.write("boat.jpg", EDITED)
    drive.scan()
    assert drive.shown() == set(drive.album.values())


def test_a_renamed_album_still_follows_its_folder(curator, drive):
    curator.call("PATCH", f"albums/{drive.album.id}/", {"name": "Summer"})
    drive.write("new.jpg", jpeg("coffee"))
    assert "Summer: 1 added" in drive.scan()


BINS = (
    "#recycle @Recycle .@__thumb .Trash-1000 .Trash @Recently-Snapshot #snapshot RECYCLER .dtrash"
)


def test_bins_and_thumbnail_folders_are_skipped_in_folders_and_zips(owner, tmp_path):
    junk = {f"a/{name}/x.jpg": jpeg("cat") for name in BINS.split()}
    files = junk | {"Trash day/x.jpg": jpeg("rocket"), "Recycling/x.jpg": jpeg("coffee")}
    assert "2 added, 0 duplicate, 9 skipped" in owner.scan(write_folder(tmp_path / "NAS", files))
    assert len(owner.upload(owner.album().id, {"all.zip": pictures.zipped(files)})) == 2


def test_a_subfolder_that_cannot_be_read_fails_alone(owner, tmp_path, monkeypatch):
    root = write_folder(tmp_path / "Drive", {"locked/a.jpg": jpeg("cat"), "b.jpg": jpeg("rocket")})
    stat = os.stat

    def refusing(path, **options):  # Permissions would not stop root.
        if "locked/" in str(path):
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(os, "stat", refusing)
    assert owner.scan(root, "--in-place") == (
        "Failed: locked/a.jpg: Permission denied.\n"
        "Drive: 1 added, 0 duplicate, 0 skipped, 1 failed.\n"
    )
