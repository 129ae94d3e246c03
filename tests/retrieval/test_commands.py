import json
import os

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from gallery.media import files
from gallery.models import Album, Label, Photo
from retrieval.models import Signature
from tests.people import ids
from tests.pictures import jpeg, write_folder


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
