import re

from django.core.files.storage import default_storage

from gallery.api import common
from gallery.media import files
from gallery.models import Label, Photo
from gallery.views import grids
from retrieval.models import Signature
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg


def listed(person, album):
    return {photo["id"] for photo in person.everything(person.get(f"albums/{album.id}/photos/"))}


def test_an_album_pages_newest_first_without_gaps(owner, monkeypatch):
    monkeypatch.setattr(common, "PAGE", 2)
    dates = ["2001:01:01", "2003:01:01", "2003:01:01", "2003:01:01", "2002:01:01"]
    album = owner.album(
        {
            n: pictures.encoded(pictures.blobs(n), exif=pictures.exif(f"{date} 00:00:00"))
            for n, date in enumerate(dates)
        }
    )
    for path in (f"albums/{album.id}/photos/", "photos/"):
        assert [photo["id"] for photo in owner.everything(owner.get(path))] == [
            album[n] for n in (3, 2, 1, 4, 0)
        ]


def test_photos_are_added_moved_and_removed(owner):
    first, second = (
        owner.album({"cat": jpeg("cat"), "coffee": jpeg("coffee"), "rocket": jpeg("rocket")}),
        owner.album(),
    )
    owner.post(f"albums/{second.id}/add/", photos=[first["cat"]])
    owner.post(f"albums/{first.id}/move/", photos=[first["coffee"]], to=second.id)
    owner.post(f"albums/{first.id}/remove/", photos=[first["cat"], first["rocket"]])
    assert (listed(owner, first), listed(owner, second)) == (set(), {first["cat"], first["coffee"]})
    assert [photo["id"] for photo in owner.get("trash/")["results"]] == [first["rocket"]]
    owner.post("trash/restore/", photos=[first["rocket"]])
    assert listed(owner, first) == {first["rocket"]}


def test_renaming_titles_and_tags(owner, shelf):
    assert owner.call("PATCH", f"albums/{shelf.id}/", {"name": " Trip "})["name"] == "Trip"
    assert "name" in owner.call("PATCH", f"albums/{shelf.id}/", {"name": ""}, status=400)
    path = f"photos/{shelf['cat-0']}/"
    owner.call("PATCH", path, {"title": "Mog", "tags": ["Pet", "pet", " "]})
    owner.post("photos/tag/", photos=[shelf["cat-0"]], tags=["home"])
    assert (owner.get(path)["title"], owner.get(path)["tags"]) == ("Mog", ["Pet", "home"])
    assert owner.call("PATCH", path, {"tags": []})["title"] == "Mog"


def test_a_deleted_album_comes_back_whole(admin):
    album = admin.album({"cat": jpeg("cat"), "coffee": jpeg("coffee"), "rocket": jpeg("rocket")})
    admin.post("labels/", category="pets", photos=[album["cat"]])
    admin.call("DELETE", f"photos/{album['rocket']}/")
    admin.call("DELETE", f"albums/{album.id}/")
    assert ids(admin.search(text="cat")) == []
    admin.get(f"photos/{album['cat']}/", status=404)
    admin.post("trash/restore/", albums=[album.id])
    assert ids(admin.search(text="cat")) == [album["cat"], album["coffee"]]
    assert admin.get(f"photos/{album['cat']}/")["categories"] == ["pets"]
    assert admin.get(f"albums/{album.id}/")["counts"]["total"] == 2


def test_emptying_the_trash_erases_everything_but_other_albums_copies(admin, other):
    doomed, kept = (
        admin.album({"cat": jpeg("cat"), "coffee": jpeg("coffee")}),
        admin.album({"coffee": jpeg("coffee")}),
    )
    theirs = other.album({"cat": jpeg("cat")})
    admin.post("labels/", category="things", photos=list(doomed.values()))
    admin.get(f"photos/{doomed['cat']}/preview/")
    key = Photo.objects.get(pk=doomed["cat"]).key
    admin.call("DELETE", f"albums/{doomed.id}/")
    admin.post("trash/empty/")
    assert not any(default_storage.exists(files.name(folder, key)) for folder in files.FOLDERS)
    assert set(Signature.objects.values_list("pk", flat=True)) == {kept["coffee"], theirs["cat"]}
    assert list(Label.objects.values_list("photo", flat=True)) == [kept["coffee"]]
    assert admin.get(f"photos/{kept['coffee']}/original/") == jpeg("coffee")
    assert other.get(f"photos/{theirs['cat']}/original/") == jpeg("cat")


def test_a_photo_restored_without_its_album_gets_one(owner):
    album = owner.album({"cat": jpeg("cat")})
    owner.call("DELETE", f"albums/{album.id}/")
    owner.post("trash/restore/", photos=[album["cat"]])
    assert [
        (each["name"], each["counts"]["ready"]) for each in owner.get("albums/")["results"]
    ] == [("Restored photos", 1)]


def test_deleting_a_user_erases_their_files(owner):
    owner.album({"cat": jpeg("cat")})
    key = Photo.objects.get().key
    assert default_storage.exists(files.name("originals", key))
    owner.user.delete()
    assert not any(default_storage.exists(files.name(folder, key)) for folder in files.FOLDERS)


def test_paging_goes_on_after_its_last_photo_has_been_erased(owner, other, monkeypatch):
    monkeypatch.setattr(common, "PAGE", 1)
    monkeypatch.setattr(grids, "PAGE", 1)
    album = owner.album(pictures.views(["cat"], 3))
    owner.share(album, other, "viewer")
    first = other.get(f"albums/{album.id}/photos/")
    (more,) = re.findall(r'class="more" hx-get="(.*?)"', other.page(f"/albums/{album.id}/"))
    owner.erase(album["cat-2"])
    assert [photo["id"] for photo in other.everything(first)] == album.of("cat")[::-1]
    assert f'data-photo="{album["cat-1"]}"' in other.page(more)


def test_a_new_album_is_made_only_if_photos_reach_it(owner, other):
    album = owner.album({"cat": jpeg("cat"), "coffee": jpeg("coffee")})
    owner.share(album, other, "editor")
    assert 'data-open="move"' not in other.page(f"/albums/{album.id}/")
    other.post(f"albums/{album.id}/move/", 400, photos=[album["cat"]], name="Mine")
    other.post("albums/collect/", 400, photos=[], name="Mine")
    search = f"searches/{other.search(text='a giraffe')['id']}/"
    for which in ("selected", "relevant", "good"):
        other.post(f"{search}collect/", 400, which=which, name="Mine")
        other.post(f"{search}download/", 400, which=which, type="zip")
    assert other.listed("albums/") == {album.id}

    assert other.post("albums/collect/", photos=[album["cat"]], name="Mine")["counts"]["total"] == 1
    owner.post(f"albums/{album.id}/move/", photos=[album["cat"]], name="Pets")
    counted = {each["name"]: each["counts"]["total"] for each in owner.get("albums/")["results"]}
    assert counted == {"Album": 1, "Pets": 1}


def test_the_trash_says_where_a_photo_restored_before_its_album_went(owner):
    album = owner.album({"cat": jpeg("cat")})
    owner.call("DELETE", f"albums/{album.id}/")
    owner.post("trash/restore/", photos=[album["cat"]])
    assert "Restored photos</a>" in owner.page("/trash/")
    owner.post("trash/restore/", albums=[album.id])
    assert "Restored photos" not in owner.page("/trash/")


def test_a_report_keeps_its_counts_but_not_its_names_when_the_trash_is_emptied(owner):
    album = owner.album()
    files = {"cat.jpg": jpeg("cat"), "cat.mov": b"film", "coffee.jpg": jpeg("coffee")}
    cat, *_ = owner.upload(album.id, files)
    work()
    before = owner.get(report := f"imports/{cat['report']}/")["counts"]
    owner.erase(cat["photo"])
    assert owner.get(report)["counts"] == before
    assert [item["path"] for item in owner.get(f"{report}items/")["results"]] == ["coffee.jpg"]
    assert "1 file is not named, since its photo has been erased" in owner.page(f"/{report}")
