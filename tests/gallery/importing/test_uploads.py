import io
import zipfile

import pytest
from django.core.files.storage import default_storage

from gallery import limits
from gallery.media import files
from gallery.models import Photo
from tests import pictures
from tests.people import ids, work
from tests.pictures import jpeg, zipped


def statuses(arrivals):
    return {each["filename"]: each["status"] for each in arrivals}


def test_an_upload_becomes_ready_and_its_original_is_kept_byte_for_byte(owner):
    album = owner.album()
    original = pictures.encoded(
        pictures.quadrants(),
        exif=pictures.exif("2019:07:04 18:30:05", Make="Acme", Model="One", Orientation=6),
    )
    (arrival,) = owner.upload(album.id, {"misnamed.png": original})
    path = f"photos/{arrival['photo']}/"
    assert owner.get(path)["status"] == "pending"
    work()
    photo = owner.get(path)
    assert [photo[name] for name in ("status", "width", "height", "taken_at", "camera")] == [
        "ready",
        80,
        120,
        "2019-07-04T18:30:05",
        "Acme One",
    ]
    assert owner.get(f"{path}original/") == original
    assert owner.get(f"albums/{album.id}/")["counts"] == {
        "total": 1,
        "ready": 1,
        "refining": 0,
        "failed": 0,
    }


def test_bad_files_are_named_with_their_reasons_and_stop_nothing(owner):
    album = owner.album()
    sent = {
        "notes.jpg": b"hello",
        "good.jpg": jpeg("cat"),
        "empty.jpg": b"",
        "half.jpg": jpeg("coffee")[:9000],
        "clip.mov": b"video",
    }
    arrivals = owner.upload(album.id, sent)
    assert [(each["filename"], each["status"]) for each in arrivals] == list(
        zip(sent, ["rejected", "accepted", "rejected", "accepted", "rejected"], strict=True)
    )
    work()
    report = f"imports/{arrivals[0]['report']}/"
    assert owner.get(report)["counts"] == {
        "added": 1,
        "duplicate": 0,
        "restored": 0,
        "updated": 0,
        "mended": 0,
        "unmatched": 0,
        "skipped": 1,
        "failed": 3,
        "indexing": 0,
    }
    reasons = {
        item["path"]: item["reason"]
        for item in owner.get(f"{report}items/?group=failed")["results"]
    }
    assert "cut short" in reasons["half.jpg"]
    assert "empty" in reasons["empty.jpg"]
    assert "cut short" in owner.page(f"/{report}")
    assert owner.post(f"{report}retry/") == {"changed": 1}
    assert owner.get(f"albums/{album.id}/")["counts"] == {
        "total": 2,
        "ready": 1,
        "refining": 0,
        "failed": 0,
    }


def test_two_names_for_one_photo_are_one_photo_found_by_both(owner, other):
    first, second = owner.album(), owner.album({"x": jpeg("rocket")})
    one, twin = owner.upload(first.id, {"alpha.jpg": jpeg("cat"), "beta.jpg": jpeg("cat")})
    (again,) = owner.upload(second.id, {"gamma.jpg": jpeg("cat")})
    assert [(each["status"], each["photo"]) for each in (twin, again)] == [
        ("duplicate", one["photo"])
    ] * 2
    assert sorted(owner.get(f"photos/{one['photo']}/")["albums"]) == [first.id, second.id]
    work()
    for name in ("alpha", "beta", "gamma"):
        (hit,) = owner.search(text=name, cutoff=True)["results"]
        assert (hit["photo"], hit["reasons"][0]["text"]) == (one["photo"], f"{name}.jpg")
    assert other.upload(other.album().id, {"alpha.jpg": jpeg("cat")})[0]["status"] == "accepted"


def test_one_name_for_two_photos_keeps_both_in_a_download(owner):
    album = owner.album()
    owner.upload(
        album.id, [("a.jpg", jpeg("cat")), ("A.jpg", jpeg("coffee")), ("a.jpg", jpeg("rocket"))]
    )
    archive = zipfile.ZipFile(io.BytesIO(owner.get(f"albums/{album.id}/download/")))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "a.jpg": jpeg("cat"),
        "A (2).jpg": jpeg("coffee"),
        "a (3).jpg": jpeg("rocket"),
    }


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        *(
            (name, name)
            for name in [
                "été à Ürümqi.jpg",
                "🎉 party.jpg",
                'it\'s "fine".jpg',
                "100% #1 &amp; more?.jpg",
                "<script>x.jpg",
            ]
        ),
        (b"caf\xe9.jpg", "caf\ufffd.jpg"),
        ("x" * 400 + ".jpg", "x" * 251 + ".jpg"),
    ],
)
def test_any_name_survives_as_text(owner, sent, stored):
    album = owner.album()
    (arrival,) = owner.upload(album.id, [(sent, jpeg("cat"))])
    assert owner.get(f"photos/{arrival['photo']}/")["filename"] == stored
    assert owner.get(f"photos/{arrival['photo']}/original/") == jpeg("cat")
    assert "<script>x" not in owner.page(f"/albums/{album.id}/") + owner.page(
        f"/photos/{arrival['photo']}/"
    )


def test_embedded_titles_and_keywords_become_searchable(owner, shelf):
    tagged = pictures.encoded(
        pictures.blobs(1),
        exif=pictures.exif(
            ImageDescription="Quince harvest", XPKeywords="Ulverston\0".encode("utf-16-le")
        ),
    )
    owner.add(shelf, {"tagged": tagged})
    assert (
        ids(owner.search(text="quince"))[0]
        == ids(owner.search(text="ULVERSTON"))[0]
        == shelf["tagged"]
    )


def test_a_zip_gives_its_photos_and_skips_junk_quietly(owner):
    junk = [
        "__MACOSX/trip/._a.jpg",
        "trip/._a.jpg",
        "trip/Thumbs.db",
        ".DS_Store",
        "trip/a.xmp",
        "trip/a.MOV",
        "trip/a.jpg.json",
    ]
    members = dict.fromkeys(junk, b"junk") | {
        "@eaDir/a.jpg": jpeg("brick"),
        "trip/day 1/a.jpg": jpeg("cat"),
        "__DSC1.jpg": jpeg("coffee"),
        "../../escape.jpg": jpeg("rocket"),
        "/etc/absolute.jpg": jpeg("grass"),
    }
    arrivals = owner.upload(owner.album().id, {"named.bin": zipped(members)})
    assert statuses(arrivals) == dict.fromkeys(
        ["trip/day 1/a.jpg", "__DSC1.jpg", "escape.jpg", "etc/absolute.jpg"], "accepted"
    )
    assert owner.get(f"imports/{arrivals[0]['report']}/")["counts"]["skipped"] == 8


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Grüße aus Köln.jpg", "cp437"),
        ("café.jpg", "cp437"),
        ("café.jpg", "utf-8"),
        ("写真のテスト.jpg", "cp932"),
        ("我的照片.jpg", "gbk"),
        ("Naë Mâvâ 👩‍🔧.jpg", "utf-8"),
    ],
)
def test_names_in_an_old_zip_are_read_in_their_encoding(owner, name, encoding):
    placeholder = "?" * len(name.encode(encoding))
    archive = zipped({placeholder: jpeg("cat")}).replace(
        placeholder.encode(), name.encode(encoding)
    )
    assert statuses(owner.upload(owner.album().id, {"old.zip": archive})) == {name: "accepted"}


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("ZIP_ENTRIES", 1, "entries"),
        ("ZIP_DIRECTORY_BYTES", 60, "list of entries"),
        ("ZIP_EXPANDED_BYTES", 100, "expands"),
        ("FILE_BYTES", 10_000, "200 times"),
    ],
)
def test_a_zip_past_a_limit_is_refused_unread(owner, monkeypatch, limit, value, reason):
    monkeypatch.setattr(limits, limit, value)
    (arrival,) = owner.upload(
        owner.album().id, {"bomb.zip": zipped({"a.jpg": bytes(10**7), "b.jpg": b"x"})}
    )
    assert arrival["status"] == "rejected"
    assert reason in arrival["reason"]


def test_a_damaged_zip_or_member_fails_alone(owner):
    archive = bytearray(zipped({"bad.jpg": jpeg("cat"), "good.jpg": jpeg("coffee")}))
    archive[500:520] = bytes(20)
    arrivals = owner.upload(
        owner.album().id,
        {
            "some.zip": bytes(archive),
            "cut.zip": bytes(archive[:900]),
            "letter.docx": zipped({"[Content_Types].xml": "", "a.jpg": jpeg("rocket")}),
        },
    )
    assert statuses(arrivals) == {
        "bad.jpg": "rejected",
        "good.jpg": "accepted",
        "cut.zip": "rejected",
        "letter.docx": "rejected",
    }


def test_requests_past_a_limit_are_refused_with_the_cause(owner, monkeypatch):
    path = f"albums/{owner.album().id}/photos/"
    assert (
        "at most 500"
        in owner.call("POST", path, parts=[("files", "a", b"x")] * 501, status=400)["files"][0]
    )
    assert "files" in owner.call("POST", path, parts=[("files", None, "text")], status=400)
    assert (
        owner.client.post(
            f"/api/v1/{path}", b"", "multipart/form-data", CONTENT_LENGTH=str(2**40)
        ).status_code
        == 413
    )
    assert (
        owner.client.post(
            "/login/", b"", "multipart/form-data", CONTENT_LENGTH=str(10**7)
        ).status_code
        == 413
    )
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    assert (
        "larger than"
        in owner.call("POST", path, parts=[("files", "a.jpg", jpeg("cat"))])[0]["reason"]
    )


def test_an_offer_says_which_files_are_in_the_album_now(owner):
    album = owner.album()
    (arrival,) = owner.upload(album.id, {"trip/a.jpg": jpeg("cat")}, modified=7)
    same = {"path": "trip/a.jpg", "size": len(jpeg("cat")), "modified": "7"}
    offer = f"imports/{owner.post('imports/', album=album.id)['id']}/offer/"
    assert owner.post(offer, files=[same, same | {"modified": "8"}, same | {"path": "b/a.jpg"}])[
        "arrived"
    ] == [True, False, False]
    owner.post(f"albums/{album.id}/remove/", photos=[arrival["photo"]])
    assert owner.post(offer, files=[same])["arrived"] == [False]


def test_a_lost_rendition_is_remade_and_a_lost_original_mended_by_uploading_it(owner):
    album = owner.album({"cat": jpeg("cat")})
    key, path = Photo.objects.get().key, f"photos/{album['cat']}/"
    thumbnail = owner.get(f"{path}thumbnail/")
    default_storage.delete(files.name("thumbnails", key))
    assert owner.get(f"{path}thumbnail/") == thumbnail
    default_storage.delete(files.name("originals", key))
    owner.get(f"{path}original/", status=404)
    owner.upload(album.id, {"again.jpg": jpeg("cat")})
    assert owner.get(f"{path}original/") == jpeg("cat")
