import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval.engine import parts
from retrieval.engine.arrays import unit
from retrieval.engine.encoder_profiles.base import PROFILE
from retrieval.engine.parts import Box, Parts

TYPICAL = PROFILE.typical_part


def made_up(seed):
    return TYPICAL.spread * np.random.default_rng(seed).normal(size=(PROFILE.sizes.parts, 768))


def test_packed_parts_come_back_closely_and_fit_the_budget():
    offsets = made_up(0)
    packed = parts.pack(PROFILE, TYPICAL.mean + offsets)
    assert len(packed) < 19_000
    assert (unit(Parts(PROFILE, [packed]).offsets()[0]) * unit(offsets)).sum(axis=1).min() > 0.98


@given(st.integers(0, 20), st.integers(0, 100))
def test_scoring_packed_parts_is_scoring_their_offsets(count, seed):
    packed = [parts.pack(PROFILE, TYPICAL.mean + made_up(seed)) * (n % 3 > 0) for n in range(count)]
    some, direction = Parts(PROFILE, packed), made_up(seed + 1)[0]
    assert some.along(direction) == pytest.approx(some.offsets() @ direction, abs=1e-3)
    assert not some.along(direction)[~some.present].any()


@given(*[st.floats(0, 0.5)] * 4)
def test_a_box_covers_its_own_area(x, y, width, height):
    assert Box(x, y, width, height).cover(7).mean() == pytest.approx(width * height, abs=1e-9)


def test_a_match_reaches_over_its_neighbours_and_not_to_a_far_cell():
    scores = np.zeros((7, 7))
    scores[1:3, 4:6], scores[6, 0] = 1, 0.8
    assert Box.around(parts.best_cells(scores.ravel())) == Box(4 / 7, 1 / 7, 2 / 7, 2 / 7)
