"""Past the size at which every photo is scored, through the real index."""

from datetime import timedelta

import numpy as np
import pytest
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from benchmarks.library import fill
from gallery.models import Album
from retrieval.engine.ranking import ranker
from retrieval.store import caches, index
from tests import pictures
from tests.people import ids

COUNT = 1500


@pytest.fixture
def large(owner, monkeypatch):
    monkeypatch.setattr(ranker, "EXACT_LIMIT", 400)
    seeds = owner.album(
        pictures.views(pictures.FILES, 4)
        | {n: pictures.encoded(pictures.blobs(n)) for n in range(10)}
    )
    fill(owner.user, list(seeds.values()), COUNT - len(seeds))
    index.backend().sync()
    assert index.backend().size() == COUNT
    return seeds


def overlap(owner, monkeypatch, thumbs=None, **query):
    def top():
        reply = owner.search(limit=20, **query)
        return set(
            ids(owner.post(f"searches/{reply['id']}/feedback/", **thumbs) if thumbs else reply)
        )

    approximate = top()
    with monkeypatch.context() as exact:
        exact.setattr(
            ranker.Ranker,
            "_windows",
            lambda self, members, *_: iter([np.flatnonzero(members)[::-1]]),
        )
        return len(approximate & top()) / 20


def test_the_index_agrees_with_exact_ranking(owner, large, monkeypatch):
    example = {"examples": [large["cat-0"]]}
    queries = [
        example,
        example | {"weights": {"colour": 0.5, "texture": 0.4}},
        example | {"orientation": "landscape"},
        example | {"method": "feature5"},
        example | {"thumbs": {"relevant": large.of("coffee"), "irrelevant": large.of("cat")[1:]}},
        {"text": "a rocket"},
        {"colours": ["#74492a"]},
        {"sketch": ["#7db7e8"] * 24 + [None] * 40},
    ]
    overlaps = [overlap(owner, monkeypatch, **query) for query in queries]
    assert np.mean(overlaps) >= 0.98, overlaps


@pytest.mark.parametrize("method", ["metric1", "p1"])
def test_a_method_that_the_index_knows_nothing_of_is_exact(owner, large, monkeypatch, method):
    assert overlap(owner, monkeypatch, examples=[large["cat-0"]], method=method) == 1


def test_paging_reaches_every_photo_once(owner, large):
    paged = [
        hit["photo"] for hit in owner.everything(owner.search(examples=[large["cat-0"]], limit=200))
    ]
    assert len(paged) == len(set(paged)) == COUNT - 1


def test_a_new_photo_is_found_and_a_deleted_or_unshared_one_is_gone_at_once(
    owner, other, large, monkeypatch
):
    def first(person):
        return ids(person.call("POST", "searches/", parts=[("image", "q.jpg", picture)]))[:1]

    picture = pictures.encoded(pictures.blobs(99))
    first(owner)
    with monkeypatch.context() as behind:
        behind.setattr(type(index.backend()), "sync", lambda _: None)
        owner.add(large, {"new": picture})
        assert first(owner) == [large["new"]]
    index.backend().sync()
    assert first(owner) == [large["new"]]
    for album in Album.objects.all():
        owner.post(f"albums/{album.pk}/shares/", username="other", role="viewer")
    assert first(other) == [large["new"]]
    owner.post(f"albums/{large.id}/shares/", username="other", role="none")
    assert first(other) not in ([], [large["new"]])
    owner.call("DELETE", f"photos/{large['new']}/")
    assert first(owner) not in ([], [large["new"]])
    owner.post("trash/empty/")
    index.backend().sync()
    assert index.backend().size() == COUNT


def damage_index(how):
    for path in (settings.DATA_DIR / "index").glob(
        {"codes": "*.codes", "quantiser": "*.npz"}.get(how, "*")
    ):
        content = path.read_bytes()
        path.unlink() if how == "deleted" else path.write_bytes(
            content[: len(content) // 3] + b"damage" * (len(content) // 20)
        )
    caches.forget_library()  # as after a restart


@pytest.mark.parametrize("how", ["deleted", "everything", "codes", "quantiser"])
def test_a_damaged_index_gives_the_same_results_and_is_mended(owner, large, how):
    before = ids(owner.search(text="a cat", limit=10))
    assert len(before) == 10
    damage_index(how)
    # Its size counts the codes, which a damaged quantiser leaves whole.
    assert (index.backend().size() == COUNT) == (how == "quantiser")
    assert ids(owner.search(text="a cat", limit=10)) == before
    index.backend().sync()
    assert index.backend().size() == COUNT
    assert ids(owner.search(text="a cat", limit=10)) == before


def test_pages_and_calls_make_no_more_queries_in_a_larger_library(admin, monkeypatch):
    monkeypatch.setattr(ranker, "EXACT_LIMIT", 100)
    seeds = admin.album(pictures.views(pictures.FILES, 4))

    def counts(added):
        fill(admin.user, list(seeds.values()), added)
        index.backend().sync()
        album, search = Album.objects.last().pk, admin.search(examples=[seeds["cat-0"]])["id"]
        paths = [
            "/",
            "/albums/",
            f"/albums/{album}/",
            "/photos/",
            f"/photos/{seeds['cat-0']}/",
            f"/search/{search}/",
            "/curate/",
            "/admin/gallery/photo/",
            "/api/v1/albums/",
            f"/api/v1/albums/{album}/photos/",
        ]
        found = {}
        for number, path in enumerate(paths):
            admin.page(path)
            with CaptureQueriesContext(connection) as queries:
                admin.page(path)
            found[number] = len(queries)
        return found

    assert counts(600) == counts(1200)


def test_an_index_of_another_database_is_not_used(owner, large):
    MigrationRecorder.Migration.objects.update(applied=F("applied") - timedelta(1))
    caches.forget_library()
    assert index.backend().size() == 0
    index.backend().sync()
    assert index.backend().size() == COUNT
