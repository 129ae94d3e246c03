"""Picks, favourites, and albums' covers and orders."""

import io
import random
import zipfile

import pytest
from PIL import Image

from gallery import limits
from gallery.api import common
from tests import pictures
from tests.people import ids


def picked(person):
    return person.get("picks/")["photos"]


def in_album(person, album):
    return [each["id"] for each in person.everything(person.get(f"albums/{album}/photos/"))]


def unzipped(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def dated(owner):
    """Five photos, by their number from the oldest."""
    files = {
        year: pictures.encoded(
            pictures.blobs(year), exif=pictures.exif(f"200{year}:01:01 00:00:00")
        )
        for year in (2, 0, 4, 1, 3)
    }
    album = owner.album(files)
    return album, [album[year] for year in range(5)]


def test_picks_and_an_album_follow_any_series_of_moves(owner, dated, monkeypatch):
    monkeypatch.setattr(common, "PAGE", 2)
    album, photos = dated
    expected, chance = photos[::-1], random.Random(0)
    owner.post("picks/add/", photos=expected)
    for _ in range(12):
        moved = chance.sample(photos, chance.randint(1, 3))
        rest = [photo for photo in expected if photo not in moved]
        before = chance.choice([*rest, None])
        place = rest.index(before) if before else len(rest)
        expected = rest[:place] + moved + rest[place:]
        assert owner.post("picks/arrange/", photos=moved, before=before)["photos"] == expected
        owner.post(f"albums/{album.id}/arrange/", photos=moved, before=before)
        assert in_album(owner, album.id) == expected
    assert owner.post("picks/add/", photos=photos)["photos"] == expected
    owner.post("picks/arrange/", 400, photos=photos[:1], before=photos[0])


def test_an_album_keeps_its_order_by_hand_through_other_orders_and_additions(owner, dated):
    album, photos = dated
    path = f"albums/{album.id}/"
    assert owner.call("PATCH", path, {"order": "oldest"})["order"] == "oldest"
    assert in_album(owner, album.id) == photos
    owner.post(f"{path}arrange/", photos=[photos[0]])
    owner.call("PATCH", path, {"order": "newest"})
    assert in_album(owner, album.id) == photos[::-1]
    owner.add(album, {"new": pictures.jpeg("cat")})
    owner.call("PATCH", path, {"order": "by_hand"})
    assert in_album(owner, album.id) == [*photos[1:], photos[0], album["new"]]
    assert f'rel="next" href="/photos/{photos[0]}/' in owner.page(
        f"/photos/{photos[4]}/?album={album.id}"
    )
    assert [name[:4] for name in unzipped(owner.get(f"{path}download/"))][::5] == ["001 ", "006 "]


def test_a_cover_serves_only_while_it_is_in_the_album(owner, other, dated):
    album, photos = dated
    path = f"albums/{album.id}/"
    reply = owner.call("PATCH", path, {"cover": photos[3], "description": "<b>Ours</b>"})
    assert (reply["cover"], reply["name"]) == (photos[3], "Album")
    assert "&lt;b&gt;Ours" in owner.page(f"/{path}")
    owner.call("PATCH", path, {"cover": other.album({"x": pictures.jpeg("cat")})["x"]}, status=400)
    owner.post(f"albums/{album.id}/move/", photos=[photos[3]], name="Private")
    assert owner.get(path)["cover"] == photos[0]
    owner.erase(photos[3])
    assert owner.get(path)["cover"] == photos[0]


def test_marks_are_each_persons_own_and_follow_access(owner, other, dated):
    album, photos = dated
    for kind in ("picks", "favourites"):
        other.post(f"{kind}/add/", 404, photos=photos[:1])
    owner.share(album, other, "viewer")
    for kind in ("picks", "favourites"):
        other.post(f"{kind}/add/", photos=photos[:2])
    assert (picked(owner), owner.listed("favourites/")) == ([], set())
    assert [other.photo(photos[0])[name] for name in ("picked", "favourite")] == [True, True]
    assert set(ids(other.search(favourites=True))) == other.listed("favourites/") == {*photos[:2]}
    owner.share(album, other, "none")
    assert (picked(other), other.listed("favourites/")) == ([], set())
    other.get("picks/download/", 400)
    owner.share(album, other, "viewer")
    owner.erase(photos[0])
    other.post("favourites/remove/", photos=photos)
    assert (picked(other), ids(other.search(favourites=True))) == ([photos[1]], [])


def test_picks_go_to_an_album_or_a_zip_in_their_order(owner, other, dated):
    album, photos = dated
    owner.share(album, other, "viewer")
    own = other.album({"cat": pictures.jpeg("cat")})["cat"]
    other.post("picks/add/", photos=[photos[1], own, photos[4]])
    for _ in range(2):
        book = other.post("picks/collect/", name="Book")
        sums = [other.photo(photo)["sha256"] for photo in in_album(other, book["id"])]
        assert sums == [other.photo(photo)["sha256"] for photo in picked(other)]
    originals = unzipped(other.get("picks/download/"))
    assert [name[:4] for name in originals] == ["001 ", "002 ", "003 "]
    assert list(originals.values())[1] == pictures.jpeg("cat")
    jpegs = [
        Image.open(io.BytesIO(each))
        for each in unzipped(other.get("picks/download/?size=200")).values()
    ]
    assert [max(each.size) for each in jpegs] == [160, 200, 160]
    assert not any(each.getexif() for each in jpegs)
    assert other.post("picks/clear/")["photos"] == []


def test_too_many_picks_are_refused_whole(owner, dated, monkeypatch):
    monkeypatch.setattr(limits, "PICKS", 3)
    owner.post("picks/add/", photos=dated[1][:2])
    owner.post("picks/add/", 400, photos=dated[1][2:])
    assert picked(owner) == dated[1][:2]


def test_larger_pictures_are_made_on_request_and_a_versioned_one_is_kept(owner):
    photo = owner.album({"big": pictures.encoded(pictures.blobs(1, (2400, 1600)))})["big"]
    for kind, size in {"sharp": (1080, 720), "full": (2400, 1600)}.items():
        assert Image.open(io.BytesIO(owner.get(f"photos/{photo}/{kind}/"))).size == size
    for version, is_kept in {owner.photo(photo)["sha256"][:8]: True, "old": False}.items():
        control = owner.send("GET", f"photos/{photo}/sharp/?v={version}")["Cache-Control"]
        assert ("private" in control, "immutable" in control) == (True, is_kept)
