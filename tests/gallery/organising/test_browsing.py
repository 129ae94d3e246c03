"""An album as a tree of the folders that its photos came in."""

import html
import re

import pytest

from gallery.api import common
from gallery.views import grids
from tests import pictures
from tests.described import photo

PATHS = ["top.jpg", "a/1.jpg", "a/b/2.jpg", "a/b/3.jpg", "A/4.jpg", "a b/5.jpg", "é&%#/x/6.jpg"]


def uploaded(person, paths):
    album = person.album()
    files = {path: pictures.encoded(pictures.blobs(n)) for n, path in enumerate(paths)}
    album.update((each["filename"], each["photo"]) for each in person.upload(album.id, files))
    return album


@pytest.fixture
def tree(owner):
    return uploaded(owner, PATHS)


def subfolders(person, album, folder=""):
    found = person.get(f"albums/{album.id}/subfolders/?folder={folder}")["results"]
    return [(each["path"], each["photos"]) for each in found]


def links(page):
    return [html.unescape(link) for link in re.findall(r'class="chip" href="(.*?)"', page)]


def tiles(page):
    return [int(photo) for photo in re.findall(r'data-photo="(\d+)"', page)]


def test_subfolders_count_the_photos_that_are_still_in_the_album(owner, tree):
    assert subfolders(owner, tree) == [("A", 1), ("a", 3), ("a b", 1), ("é&%#", 1)]
    assert subfolders(owner, tree, "a/") == [("a/b", 2)]
    elsewhere = owner.album()
    owner.call("DELETE", f"photos/{tree['a/b/2.jpg']}/")
    owner.post(f"albums/{tree.id}/move/", photos=[tree["A/4.jpg"]], to=elsewhere.id)
    assert subfolders(owner, tree) == [("a", 2), ("a b", 1), ("é&%#", 1)]
    assert owner.listed(f"albums/{tree.id}/photos/?folder=A") == set()
    # Whoever sees only this album must not learn the other's folders.
    assert subfolders(owner, elsewhere) == []


def test_a_folder_is_paged_with_all_that_lies_below_it(owner, tree, monkeypatch):
    monkeypatch.setattr(common, "PAGE", 2)
    monkeypatch.setattr(grids, "PAGE", 2)
    below = [tree[path] for path in reversed(PATHS) if path.startswith("a/")]
    assert owner.listed(f"albums/{tree.id}/photos/?folder=a") == set(below)
    first = owner.page(f"/albums/{tree.id}/?folder=a")
    more = html.unescape(re.search(r'class="more" hx-get="(.*?)"', first)[1])
    assert tiles(first) + tiles(owner.page(more)) == below


def test_a_viewer_follows_the_links_down_to_any_folder(owner, other, tree):
    owner.share(tree, other, "viewer")
    page = other.page(url := f"/albums/{tree.id}/")
    for _ in range(2):
        page = other.page(url + links(page)[-1])
    assert (tiles(page), links(page)) == ([tree["é&%#/x/6.jpg"]], [])
    assert "no photos in that folder" in other.page(f"{url}?folder=gone")


def test_the_folder_that_was_dropped_is_passed_through(owner):
    album = uploaded(owner, ["Trip/1.jpg", "Trip/Rome/2.jpg"])
    assert links(owner.page(f"/albums/{album.id}/")) == ["?folder=Trip/Rome"]


def test_a_folder_can_become_an_album(owner, tree):
    made = owner.post(f"albums/{tree.id}/copy-folder/", folder="a/b")
    assert made["name"] == "b"
    assert owner.listed(f"albums/{made['id']}/photos/") == {tree["a/b/2.jpg"], tree["a/b/3.jpg"]}
    owner.post(f"albums/{tree.id}/copy-folder/", 400, folder="gone")


def test_next_stays_within_the_folder(owner):
    album = owner.album()
    names = ("a/1.jpg", "b/2.jpg", "a/3.jpg")
    first, _, last = (
        each["photo"] for each in owner.upload(album.id, {n: photo(n) for n in names})
    )
    link = f"/photos/{last}/?album={album.id}&folder=a"
    assert link in owner.page(f"/albums/{album.id}/?folder=a")
    assert f'rel="next" href="/photos/{first}/' in owner.page(link)
