import random

from django.core.files.storage import default_storage

from gallery.api import common
from gallery.models import Album, Label, Photo
from gallery.services import files
from gallery.services.changes import recount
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


def test_uploading_a_trashed_photo_brings_it_back_to_that_album_only(owner):
    old, new = owner.album({"cat": jpeg("cat")}), owner.album()
    owner.call("DELETE", f"photos/{old['cat']}/")
    assert owner.upload(new.id, {"cat.jpg": jpeg("cat")})[0]["photo"] == old["cat"]
    assert (listed(owner, old), listed(owner, new)) == (set(), {old["cat"]})


def test_deleting_a_user_erases_their_files(owner):
    owner.album({"cat": jpeg("cat")})
    key = Photo.objects.get().key
    owner.user.delete()
    assert not default_storage.exists(files.name("originals", key))


def test_counts_and_searches_stay_true_through_any_sequence_of_changes(owner):
    chance, albums = random.Random(0), [owner.album() for _ in range(3)]
    for _ in range(80):
        album, target = chance.sample(albums, 2)
        photo = chance.choice([*Photo.objects.values_list("pk", flat=True), 10**6])
        method, path, body = chance.choice(
            [
                *[("UPLOAD", "", None)] * 3,
                ("POST", f"albums/{album.id}/add/", {"photos": [photo]}),
                ("POST", f"albums/{album.id}/remove/", {"photos": [photo]}),
                ("POST", f"albums/{album.id}/move/", {"photos": [photo], "to": target.id}),
                ("DELETE", f"photos/{photo}/", None),
                ("DELETE", f"albums/{album.id}/", None),
                *[("POST", "trash/restore/", {"albums": [album.id]})] * 2,
                ("POST", "trash/restore/", {"photos": [photo]}),
            ]
        )
        parts = [("files", "a.jpg", pictures.encoded(pictures.blobs(chance.randrange(6))))]
        reply = (
            owner.send("POST", f"albums/{album.id}/photos/", parts=parts)
            if method == "UPLOAD"
            else owner.send(method, path, body)
        )
        assert reply.status_code in {200, 204, 404}
        work()
        assert recount(Album.objects.filter(trashed_at=None)) == 0
        live = Photo.objects.filter(trashed_at=None)
        assert set(ids(owner.search())) == set(live.values_list("pk", flat=True))
        assert (
            live.filter(memberships__album__in=Album.objects.filter(trashed_at=None))
            .distinct()
            .count()
            == live.count()
        )
        if Album.objects.filter(pk=album.id, trashed_at=None).exists():
            assert set(ids(owner.search(albums=[album.id]))) == listed(owner, album)
