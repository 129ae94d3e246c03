import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.engine.arrays import best_first
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.index.quantiser import WHOLE_BYTES, Quantiser
from retrieval.engine.index.scanner import Scanner
from retrieval.engine.ranking import ranker as pipeline
from retrieval.engine.ranking.cue import AllOf
from retrieval.engine.ranking.lookups import Known
from retrieval.engine.ranking.memory import InMemory
from retrieval.engine.ranking.plan import Band
from retrieval.engine.ranking.variety import varied
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.signature import Vectors
from tests.retrieval.engine.collections import made_up, ranker, top

VECTORS, GROUPS = made_up(400)
COLLECTION = InMemory(VECTORS)
pins = st.dictionaries(st.sampled_from(list(COMPONENTS)), st.floats(0, 2))
thumbs = st.dictionaries(st.integers(1, 399), st.booleans(), max_size=12)
strategies = st.sampled_from(list(pipeline.STRATEGIES))


def taught(component, rounds=2, **options):
    """A user who wants the example's group in `component`, and thumbs each page."""
    wanted, thumbed = GROUPS[component] == GROUPS[component][0], {}
    for _ in range(rounds):
        thumbed |= {
            photo: bool(wanted[photo])
            for photo in top(ranker(COLLECTION, thumbs=thumbed, **options))
        }
    return ranker(COLLECTION, thumbs=thumbed, **options), wanted


@given(thumbs, pins, strategies)
def test_scores_are_finite_ordered_and_the_sum_of_their_parts(thumbed, pinned, strategy):
    fitted = ranker(COLLECTION, thumbs=thumbed, pinned=pinned, strategy=strategy)
    hits = list(fitted.hits())
    assert np.isfinite([hit.score for hit in hits]).all()
    assert sorted(hit.photo for hit in hits) == sorted(set(range(1, 400)) - set(thumbed))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [hit.score for hit in hits] == pytest.approx(
        [sum(hit.components.values()) for hit in hits], abs=1e-5
    )
    assert [hit.good for hit in hits] == sorted((hit.good for hit in hits), reverse=True)
    assert sum(fitted.weights.values()) == pytest.approx(1)


@given(st.integers(1, 4), st.booleans(), strategies)
def test_tiny_albums_of_identical_photos_get_finite_scores(count, up, strategy):
    same = Vectors(
        VECTORS.recipe,
        np.arange(count + 1),
        VECTORS.values[[0] * (count + 1)],
        VECTORS.present[: count + 1],
    )
    fitted = ranker(InMemory(same), thumbs={1: up}, strategy=strategy)
    assert np.isfinite([*(hit.score for hit in fitted.hits()), *fitted.weights.values()]).all()
    assert len(top(fitted)) == count - 1


def test_an_example_finds_its_subject_and_the_divider_ends_there():
    good = [hit.photo for hit in ranker(COLLECTION).hits() if hit.good]
    same = set(np.flatnonzero(GROUPS["semantic"] == GROUPS["semantic"][0])) - {0}
    assert len(same & set(good)) / len(same | set(good)) > 0.9


@pytest.mark.parametrize("component", ["colour", "layout"])
def test_thumbs_find_the_component_that_the_user_means(component):
    fitted, wanted = taught(component, rounds=3)
    assert max(fitted.weights, key=fitted.weights.get) == component
    assert wanted[[*fitted.plan.thumbs, *top(fitted)]].sum() > 0.9 * wanted.sum()


@pytest.mark.parametrize("strategy", ["default", "mars"])
def test_a_pinned_weight_stays_while_the_rest_move(strategy):
    fitted, _ = taught("colour", pinned={"shape": 0.25, "jpeg": 0}, strategy=strategy)
    assert (fitted.weights["shape"], fitted.weights["jpeg"]) == pytest.approx((0.25, 0))
    assert fitted.weights["colour"] > 0.1


def test_rocchio_moves_the_query_and_leaves_the_weights():
    elsewhere = np.flatnonzero(GROUPS["semantic"] == (GROUPS["semantic"][0] + 1) % 10)
    fitted = ranker(
        COLLECTION, thumbs=dict.fromkeys(elsewhere[:5].tolist(), True), strategy="rocchio"
    )
    assert fitted.weights == ranker(COLLECTION).weights
    assert set(elsewhere[5:]) <= set(top(fitted, 90))


def test_one_wrong_thumb_among_ten_does_not_derail_the_search():
    wanted, first = GROUPS["semantic"] == GROUPS["semantic"][0], top(ranker(COLLECTION), 10)
    fitted = ranker(COLLECTION, thumbs={photo: photo != first[3] for photo in first})
    assert wanted[top(fitted, 15)].tolist() == [True] * 15


def test_photos_worth_judging_are_more_varied_than_the_best():
    fitted = ranker(COLLECTION)
    picked = [hit.photo for hit in fitted.worth_judging(10)]
    assert len(set(picked)) == 10
    varied_ones, best = (COLLECTION.points(np.array(each)) for each in (picked, top(fitted, 10)))
    assert varied_ones.likeness(varied_ones)[0].mean() < best.likeness(best)[0].mean()


def test_a_varied_sample_shows_most_subjects():
    assert len(set(GROUPS["semantic"][varied(COLLECTION.sample, 10, seed=1)])) >= 9


@given(st.integers(5, 90), thumbs)
def test_pages_through_windows_hold_every_photo_once(size, thumbed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "EXACT_LIMIT", 30)
        patch.setattr(pipeline, "WINDOW", 25)
        band = Band("name", np.arange(400) % 7 == 3, 20)
        fitted = ranker(COLLECTION, thumbs=thumbed, bands=[band])
        paged = [
            hit.photo for start in range(0, 400, size) for hit in fitted.hits(start, start + size)
        ]
    assert sorted(paged) == sorted(set(range(1, 400)) - set(thumbed))
    assert band.members[paged].tolist() == sorted(band.members[paged], reverse=True)


@given(pins)
def test_pins_that_leave_room_are_kept_as_given(pinned):
    shares = dict(
        zip(COMPONENTS, Pins.of(pinned, np.ones(len(COMPONENTS), bool)).shares(), strict=True)
    )
    assert sum(shares.values()) == pytest.approx(1)
    if sum(pinned.values()) < 0.99 and len(pinned) < len(COMPONENTS):
        assert {name: shares[name] for name in pinned} == pytest.approx(pinned)


@given(st.lists(st.integers(0, 5)), st.integers(1, 20))
def test_best_first_is_a_stable_sort(scores, count):
    assert (
        best_first(np.array(scores, float), count).tolist()
        == sorted(range(len(scores)), key=lambda i: -scores[i])[:count]
    )


@pytest.mark.parametrize("weights", [{}, {"colour": 0.5, "texture": 0.5}])
def test_scanning_codes_finds_the_exact_best_among_the_allowed(weights, monkeypatch):
    monkeypatch.setattr("retrieval.engine.index.scanner.LEAST_SHARE", 100)
    vectors, _ = made_up(2000, seed=1)
    parts = InMemory(vectors).parts(vectors.ids)
    quantiser, allowed = Quantiser.train(vectors, parts), np.arange(2000) % 3 > 0
    scanner, space = (
        Scanner(quantiser.encode(vectors, parts)[:, :WHOLE_BYTES], threads=3),
        InMemory(vectors.take(slice(300))).space,
    )
    probe = Probe.towards(
        space.place(vectors.take(slice(1))),
        Pins.of(weights, np.ones(len(COMPONENTS), bool)).shares()[:, None],
    )
    rows, _ = scanner.best(quantiser.table(probe.moved(space, quantiser.space)), allowed, 60)
    assert allowed[rows].all()
    assert set(best_first(np.where(allowed, probe.score(vectors, space), -9), 20)) <= set(rows)


def test_candidates_are_the_union_of_the_indexs_and_those_that_a_cue_finds_itself():
    class Unindexed(Known):
        is_indexed = False

        def candidates(self, *_):
            return np.array([7, 1, 9])

    def candidates(*cues):
        return (
            AllOf(cues, COLLECTION.space)
            .candidates(None, 3, lambda *_: np.array([1, 2, 3]))
            .tolist()
        )

    own, indexed = (
        kind("name", None, Probe.indifferent(COLLECTION.space)) for kind in (Unindexed, Known)
    )
    assert [candidates(own), candidates(indexed), candidates(own, indexed)] == [
        [7, 1, 9],
        [1, 2, 3],
        [7, 1, 2, 9, 3],
    ]
