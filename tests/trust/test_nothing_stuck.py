"""No file, and no coincidence, stops another photo or gives a 500."""

import fcntl
import hashlib
import io
import struct
import zipfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import islice

import numpy as np
import pytest
import tifffile
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL.ExifTags import Base

from gallery import access
from gallery.imaging import renditions, sandbox
from gallery.imaging.memory import Budget
from gallery.models import Photo, Share
from retrieval.analysis.stages.signatures import Signatures
from retrieval.engine import signature
from retrieval.store import encoders, model_cache
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg
from tests.trust.decoders import MARK, crashes, hoards, raises, spins

BAD = pictures.encoded(pictures.blobs(1)) + MARK


def statuses(person, arrivals):
    return [person.photo(each["photo"])["status"] for each in arrivals]


def upload_around(person, content):
    files = {"a.jpg": jpeg("cat"), "bad.jpg": content, "b.jpg": jpeg("rocket")}
    arrivals = person.upload(person.album().id, files)
    work()
    return arrivals


def test_a_monochrome_raw_is_imported(owner):
    tags = [(Base.DNGVersion, "B", 4, (1, 4, 0, 0)), (Base.Make, "s", 0, "Acme")]
    grey = np.asarray(pictures.view("cat").convert("L"), np.uint16) * 256
    tifffile.imwrite(tiff := io.BytesIO(), grey, extratags=tags, metadata=None)
    grey_scale, linear_raw = (
        struct.pack("<HHIH", Base.PhotometricInterpretation, 3, 1, n) for n in (1, 34892)
    )
    arrivals = upload_around(owner, tiff.getvalue().replace(grey_scale, linear_raw))
    assert statuses(owner, arrivals) == ["ready"] * 3
    assert owner.photo(arrivals[1]["photo"])["media_type"] == "image/x-dcraw"


@pytest.mark.parametrize(
    ("decoder", "reason"),
    [(raises, "TypeError"), (crashes, "crash"), (hoards, "memory"), (spins, "longer")],
)
def test_whatever_a_decoder_does_only_that_photo_fails(owner, monkeypatch, decoder, reason):
    monkeypatch.setattr(renditions, "render", decoder)
    arrivals = upload_around(owner, BAD)
    assert statuses(owner, arrivals) == ["ready", "failed", "ready"]
    assert reason in owner.photo(arrivals[1]["photo"])["error"]
    reply = owner.call("POST", "searches/", parts=[("image", "q.jpg", BAD)], status=400)
    assert reason in reply["image"][0]


@pytest.mark.parametrize("step", ["reading", "extracting", "storing"])
def test_an_exception_at_any_step_fails_only_that_photo(owner, monkeypatch, step):
    working = renditions.render(io.BytesIO(BAD)).working
    target, name, is_bad = {
        "reading": (default_storage, "open", lambda name: hashlib.sha256(BAD).hexdigest() in name),
        "extracting": (signature, "extract", lambda jpeg, *_: jpeg == working),
        "storing": (Signatures, "store", lambda _, results, __: "bad.jpg" in map(str, results)),
    }[step]
    usual = getattr(target, name)

    def failing(*arguments):
        if is_bad(*arguments):
            raise OSError(5, "Input/output error")
        return usual(*arguments)

    monkeypatch.setattr(target, name, failing)
    assert statuses(owner, upload_around(owner, BAD)) == ["ready", "failed", "ready"]


def test_photos_wait_while_the_whole_storage_is_away(owner, monkeypatch):
    arrivals = owner.upload(owner.album().id, {"a.jpg": jpeg("cat")})
    with monkeypatch.context() as patch:
        patch.setattr(default_storage, "open", lambda _: 1 / 0)
        patch.setattr("retrieval.jobs.sweep.OUTAGE_SECONDS", 0)
        for _ in range(4):
            work()
    assert statuses(owner, arrivals) == ["pending"]
    work()
    assert statuses(owner, arrivals) == ["ready"]


def test_huge_photos_take_turns_with_the_memory_and_all_get_their_thumbnails(owner):
    album = owner.album()
    grey = pictures.encoded(pictures.flat("grey", (10_000, 10_000)), "PNG", compress_level=1)
    arrivals = owner.upload(album.id, {f"{n}.png": grey + bytes([n]) for n in range(4)})

    def thumbnail(arrival):
        try:
            return owner.send("GET", f"photos/{arrival['photo']}/thumbnail/").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(thumbnail, arrivals)) == [200] * 4


@pytest.mark.parametrize(("after", "status"), [(1, 201), (2, 404)])
def test_a_share_that_arrives_between_two_looks_is_no_error(owner, other, after, status):
    album, looks = owner.album({"cat": jpeg("cat")}), []
    photos = access.photos

    def share_between_looks(*arguments):
        if len(looks) == after:
            Share.objects.get_or_create(album_id=album.id, user=other.user, role="viewer")
        looks.append(arguments)
        return photos(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(access, "photos", share_between_looks)
        other.search(examples=[album["cat"]], status=status)
    assert Share.objects.exists() == (status == 201)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_member_fails_alone_however_it_was_packed(owner, method):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        archive.writestr("bad.jpg", jpeg("cat"))
        archive.writestr("good.jpg", jpeg("rocket"))
    damaged = packed.getvalue()[:100] + bytes(50) + packed.getvalue()[150:]
    arrivals = owner.upload(owner.album().id, {"a.zip": damaged})
    assert [each["status"] for each in arrivals] == ["rejected", "accepted"]


@pytest.mark.parametrize("fate", ["erased", "trashed", "unshared"])
def test_an_upload_into_an_album_that_goes_meanwhile_is_refused(owner, other, monkeypatch, fate):
    album, save = owner.album(), default_storage.save
    owner.share(album, other, "editor")

    def take_the_album_away(name, content):
        if fate == "unshared":
            owner.share(album, other, "none")
        else:
            owner.call("DELETE", f"albums/{album.id}/")
        if fate == "erased":
            owner.post("trash/empty/")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", take_the_album_away)
    other.call("POST", f"albums/{album.id}/photos/", parts=[("files", "a.jpg", BAD)], status=404)
    assert not Photo.objects.exists()


def test_a_thumb_on_a_photo_that_is_erased_meanwhile_is_a_conflict(owner, shelf, monkeypatch):
    search, checked = owner.search()["id"], access.checked_ids

    def erase_after_the_check(*arguments):
        found = checked(*arguments)
        monkeypatch.undo()
        owner.erase(shelf["cat-0"])
        return found

    monkeypatch.setattr(access, "checked_ids", erase_after_the_check)
    owner.post(f"searches/{search}/feedback/", relevant=[shelf["cat-0"]], status=409)


def test_many_tags_are_each_written_once(owner, shelf):
    tags = [f"tag{n} " + " ".join(f"w{n}x{k}" for k in range(10)) for n in range(200)]
    with CaptureQueriesContext(connection) as queries:
        owner.post("photos/tag/", photos=list(shelf.values()), tags=tags)
    assert not [query for query in queries if query["sql"].startswith("DELETE")]
    assert set(ids(owner.search(text="w199x9", limit=16))) == set(shelf.values())
    hits = owner.search(text="w7x3")["results"]
    assert ["name" in hit["components"] for hit in hits] == [True] * 16
    owner.post("photos/tag/", photos=list(shelf.values()), tags=["one more"], status=400)


def test_small_and_damaged_files_never_wait_for_a_huge_one(owner, settings):
    with (settings.SCRATCH_DIR / "decoding").open("ab") as ledger:
        fcntl.lockf(ledger, fcntl.LOCK_EX, 1150 * 10**6, 250 * 10**6)  # as its helper would
        files = {"cut.jpg": jpeg("cat")[:100], "half.jpg": jpeg("cat")[:9000], "a.jpg": jpeg("cat")}
        arrivals = owner.upload(owner.album().id, files)
        work()
    assert (arrivals[0]["status"], *statuses(owner, arrivals[1:])) == (
        "rejected",
        "failed",
        "ready",
    )


def test_a_model_that_once_failed_to_load_is_kept_if_it_is_sound(model, settings, tmp_path):
    settings.CACHE_DIR = settings.MODEL_DIR = tmp_path  # so there is nothing to make it from
    model_cache.folder().mkdir()
    for path in model.iterdir():
        (model_cache.folder() / path.name).symlink_to(path)
    model_cache.mark_damaged()
    assert encoders.image_encoder() is None
    encoders.fetch()
    assert encoders.image_encoder()


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"progressive": True, "subsampling": 0}),
        ("PNG", {"compress_level": 1}),
        ("WEBP", {"method": 0}),
        ("AVIF", {"speed": 10}),
        ("HEIF", {"enc_params": {"preset": "ultrafast"}}),
        ("TIFF", {"compression": "tiff_lzw", "strip_size": 2**30}),
        ("BMP", {}),
    ],
)
def test_a_cameras_worth_of_pixels_gets_the_memory_it_needs_in_any_format(owner, kind, options):
    photo = pictures.encoded(pictures.flat("teal", (6000, 4000)), kind, **options)
    arrivals = owner.upload(owner.album().id, {"large": photo})
    work()
    assert statuses(owner, arrivals) == ["ready"]
    assert owner.send("GET", f"photos/{arrivals[0]['photo']}/preview/").content != owner.get(
        f"photos/{arrivals[0]['photo']}/thumbnail/"
    )


def test_only_so_many_requests_wait_behind_files_that_keep_the_helpers_busy(monkeypatch, tmp_path):
    monkeypatch.setattr(sandbox, "QUEUE_SECONDS", 0.01)
    busy = sandbox.Sandbox(1, Budget(tmp_path / "ledger", 10**9))
    busy.limit_waiting(threads=2, seconds=60)
    with ThreadPoolExecutor(5) as pool:
        with busy.running:  # as a slow file would
            calls = [pool.submit(busy.run, renditions.inspect, io.BytesIO(BAD)) for _ in range(5)]
            refused = list(islice(as_completed(calls), 3))
        assert all(isinstance(call.exception(), sandbox.BusyError) for call in refused)
        assert [call.result().width for call in calls if call not in refused] == [160, 160]
