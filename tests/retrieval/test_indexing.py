import json
import os
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from gallery.media import files
from gallery.models import Album, Label, Photo
from retrieval.analysis import indexing
from retrieval.engine import signature
from retrieval.jobs import sweep
from retrieval.models import Extraction, Signature
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg, write_folder


def blobs(seeds):
    return {f"{seed}.jpg": pictures.encoded(pictures.blobs(seed)) for seed in seeds}


def test_without_the_model_classical_search_works_and_the_rest_fills_in(owner, settings, tmp_path):
    cache, settings.CACHE_DIR = settings.CACHE_DIR, tmp_path
    album = owner.album(pictures.views(["cat", "rocket"], 3))
    owner.call("PATCH", f"photos/{album['rocket-0']}/", {"title": "launch"})
    assert owner.get(f"albums/{album.id}/")["counts"] == {"total": 6, "ready": 0, "failed": 0}
    reply = owner.search(examples=[album["cat-0"]], limit=2)
    assert (album.subjects(reply), reply["weights"]["semantic"]) == (["cat"] * 2, 0)
    assert album.names(owner.search(text="launch")) == ["rocket-0"]
    assert "has not been downloaded" in owner.page("/")
    settings.CACHE_DIR = cache
    work()
    assert album.subjects(owner.search(text="a cat", limit=3)) == ["cat"] * 3


def test_a_changed_component_is_remade_while_search_goes_on(owner, shelf):
    Signature.objects.update(layout=signature.FULL_LAYOUT.replace("colour:1", "colour:0"))
    reply = owner.search(examples=[shelf["cat-0"]], limit=3)
    assert (shelf.subjects(reply), reply["weights"]["colour"]) == (["cat"] * 3, 0)
    sweep.sweep(["indexing"])
    assert owner.get(f"albums/{shelf.id}/")["counts"]["ready"] == 0
    work()
    assert owner.search(examples=[shelf["cat-0"]])["weights"]["colour"] > 0


def test_a_photo_still_waiting_can_be_an_example(owner, shelf):
    (arrival,) = owner.upload(shelf.id, {"new.jpg": jpeg("cat", 9)})
    assert shelf.subjects(owner.search(examples=[arrival["photo"]], limit=4)) == ["cat"] * 4


def test_known_bytes_are_not_extracted_again(owner, shelf):
    owner.album(pictures.views(["cat"], 4))
    assert Extraction.read().indexed == 16


def test_one_users_many_photos_do_not_hold_up_anothers_few(owner, other, monkeypatch):
    monkeypatch.setattr(indexing, "PER_CORE", 1)
    owner.upload(owner.album().id, blobs(range(4 * indexing.settings.CORES)))
    (late,) = other.upload(other.album().id, {"a.jpg": jpeg("cat")})
    work()
    order = list(Signature.objects.order_by("revision").values_list("photo", flat=True))
    assert order.index(late["photo"]) == indexing.settings.CORES


def test_a_photo_that_keeps_killing_workers_fails_alone(owner):
    killer, bystander = (each["photo"] for each in owner.upload(owner.album().id, blobs([1, 2])))
    Photo.objects.update(attempts=1, lease_until=timezone.now() - timedelta(seconds=1))
    Photo.objects.filter(pk=killer).update(attempts=3)
    work()
    assert [owner.get(f"photos/{photo}/")["status"] for photo in (killer, bystander)] == [
        "failed",
        "ready",
    ]


def test_a_photo_under_a_live_lease_is_left_to_its_worker(owner):
    owner.upload(owner.album().id, blobs([1]))
    Photo.objects.update(attempts=1, lease_until=timezone.now() + timedelta(seconds=60))
    work()
    assert not Signature.objects.exists()


def test_a_photo_erased_while_it_is_being_indexed_leaves_nothing(owner, monkeypatch):
    album = owner.album()
    doomed, kept = (each["photo"] for each in owner.upload(album.id, blobs([1, 2])))
    photo, store = Photo.objects.get(pk=doomed), indexing._store

    def erase_first(*arguments):
        thumbnail = files.rendition(photo, "thumbnails")
        owner.call("DELETE", f"photos/{doomed}/")
        owner.post("trash/empty/")
        files.keep(photo, {"thumbnails": thumbnail})  # as if the worker wrote it just after
        store(*arguments)

    monkeypatch.setattr(indexing, "_store", erase_first)
    work()
    assert ids(owner.search()) == [kept]
    assert not any(
        default_storage.exists(files.name(folder, photo.key)) for folder in files.FOLDERS
    )
    assert owner.get(f"albums/{album.id}/")["counts"] == {"total": 1, "ready": 1, "failed": 0}


def test_import_folder_reports_labels_and_returns_with_photos_searchable(curator, tmp_path, capsys):
    photos = {
        f"{subject}/{n}.jpg": jpeg(subject, n) for subject in ("cat", "rocket") for n in range(2)
    }
    odd = {
        "loose.jpg": jpeg("cat", 5),
        "broken.jpg": b"no",
        ".DS_Store": b"x",
        os.fsdecode(b"caf\xe9.jpg"): jpeg("coffee"),
    }
    root = write_folder(tmp_path / "Trip", photos | odd)
    (root / "loop").symlink_to(root)
    call_command("import_folder", root, "--owner=curator", "--labels-from-folders")
    assert capsys.readouterr().out == (
        "Failed: broken.jpg: This is not a photo in a supported format.\n"
        "Skipped: loop/: A link to a folder. Import that folder itself.\n"
        "Trip: 6 added, 0 duplicate, 2 skipped, 1 failed.\n"
    )
    assert [hit["category"] for hit in curator.search(category="cat")["results"]] == [
        "confirmed",
        "confirmed",
        "predicted",
    ]
    call_command("import_folder", root, "--owner=curator")
    assert "0 added, 6 duplicate" in capsys.readouterr().out
    assert Album.objects.count() == 1


def test_in_place_follows_the_folder_and_never_writes_to_it(curator, tmp_path, capsys):
    def run():
        before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
        call_command("import_folder", root, "--owner=curator", "--in-place")
        assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before
        return capsys.readouterr().out

    root = write_folder(
        tmp_path / "drive", {"a.jpg": jpeg("cat"), "b.jpg": jpeg("coffee"), "c.jpg": jpeg("rocket")}
    )
    run()
    cat, coffee, _ = Photo.objects.order_by("filename")
    assert not default_storage.exists(files.name("originals", cat.key))
    assert curator.get(f"photos/{cat.pk}/original/") == jpeg("cat")
    curator.post("labels/", category="pets", photos=[cat.pk])
    assert "0 added, 0 duplicate" in run()

    (root / "a.jpg").rename(root / "renamed.jpg")
    (root / "b.jpg").write_bytes(jpeg("brick"))
    (root / "c.jpg").unlink()
    curator.get(f"photos/{coffee.pk}/original/", status=404)
    assert "0 added, 0 duplicate, 2 updated, 0 skipped, 0 failed, 1 removed" in run()
    assert Label.objects.get().photo.trashed_at is None

    root.rename(tmp_path / "unplugged")
    with pytest.raises(CommandError, match="offline"):
        run()
    root.mkdir()
    assert "2 offline" in run()
    assert ids(curator.search(text="a cat"))[0] == cat.pk
    assert "offline" in curator.get(f"photos/{cat.pk}/original/", status=404)["detail"]
    assert curator.get(f"photos/{cat.pk}/preview/")

    root.rmdir()
    (tmp_path / "unplugged").rename(root)
    curator.call("DELETE", f"albums/{Album.objects.get().pk}/")
    curator.post("trash/empty/")
    assert sorted(path.name for path in root.iterdir()) == ["b.jpg", "renamed.jpg"]


def test_the_search_command_takes_words_or_an_image(owner, shelf, tmp_path, capsys):
    call_command("search", "a", "cat", "--limit=4")
    assert {int(line.split("\t")[1]) for line in capsys.readouterr().out.splitlines()} == set(
        shelf.of("cat")
    )
    call_command(
        "search",
        write_folder(tmp_path, {"q.jpg": jpeg("rocket", 2)}) / "q.jpg",
        "--json",
        "--album=Album",
    )
    assert shelf.names(json.loads(capsys.readouterr().out))[0] == "rocket-2"


def test_check_library_repairs_what_it_can_and_names_the_rest(owner, shelf, capsys):
    first, second, third, fourth = Photo.objects.order_by("pk")[:4]
    default_storage.delete(files.name("thumbnails", first.key))
    Signature.objects.filter(photo=second).delete()
    Signature.objects.filter(photo=third).update(vectors=b"torn")
    Album.objects.update(ready=3)
    call_command("check_library", "--checksums", "--rebuild-index")
    assert (
        "1 renditions remade, 0 originals offline, 0 stray files removed, 2 "
        "signatures remade, 1 album counts" in capsys.readouterr().out
    )
    assert (
        len(ids(owner.search(text="cat")))
        == owner.get(f"albums/{shelf.id}/")["counts"]["ready"]
        == 16
    )
    default_storage.delete(files.name("originals", fourth.key))
    with pytest.raises(CommandError, match=f"Photo {fourth.pk}, .* is missing"):
        call_command("check_library")
