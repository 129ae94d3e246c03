from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from gallery.media import files
from gallery.models import Photo
from retrieval.analysis import indexing
from retrieval.models import IndexingCount, Signature
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg


def blobs(seeds):
    return {f"{seed}.jpg": pictures.encoded(pictures.blobs(seed)) for seed in seeds}


def test_without_the_model_classical_search_works_and_the_rest_fills_in(owner, settings, tmp_path):
    cache, settings.CACHE_DIR = settings.CACHE_DIR, tmp_path
    album = owner.album(pictures.views(["cat", "rocket"], 3))
    owner.call("PATCH", f"photos/{album['rocket-0']}/", {"title": "launch"})
    assert owner.get(f"albums/{album.id}/")["counts"] == {
        "total": 6,
        "ready": 0,
        "refining": 0,
        "failed": 0,
    }
    reply = owner.search(examples=[album["cat-0"]], limit=2)
    assert (album.subjects(reply), reply["weights"]["semantic"]) == (["cat"] * 2, 0)
    assert album.names(owner.search(text="launch")) == ["rocket-0"]
    assert "has not been downloaded" in owner.page("/")
    settings.CACHE_DIR = cache
    work()
    assert album.subjects(owner.search(text="a cat", limit=3)) == ["cat"] * 3


def test_a_photo_still_waiting_can_be_an_example(owner, shelf):
    (arrival,) = owner.upload(shelf.id, {"new.jpg": jpeg("cat", 9)})
    assert shelf.subjects(owner.search(examples=[arrival["photo"]], limit=4)) == ["cat"] * 4


def test_known_bytes_are_not_extracted_again(owner, shelf):
    owner.album(pictures.views(["cat"], 4))
    assert IndexingCount.read().indexed == 16


def test_one_users_many_photos_do_not_hold_up_anothers_few(owner, other, monkeypatch, settings):
    monkeypatch.setattr(indexing, "PER_CORE", 1)
    owner.upload(owner.album().id, blobs(range(4 * settings.CORES)))
    (late,) = other.upload(other.album().id, {"a.jpg": jpeg("cat")})
    work()
    order = list(Signature.objects.order_by("revision").values_list("photo", flat=True))
    assert order.index(late["photo"]) == settings.CORES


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
    assert owner.get(f"albums/{album.id}/")["counts"] == {
        "total": 1,
        "ready": 1,
        "refining": 0,
        "failed": 0,
    }
