import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.fft import dctn
from scipy.spatial.distance import cdist, directed_hausdorff

from retrieval.engine.arrays import Ragged
from retrieval.engine.jpeg import block_regions, progressive, window_pairs
from retrieval.engine.jpeg.categories import block_categories, category_key
from retrieval.engine.jpeg.coefficients import ZIGZAG, read_luminance
from tests import pictures

CAT = pictures.sample("cat").crop((0, 0, 320, 240))
seeds = st.integers(0, 1000)


def random_blocks(seed, rows=7, columns=9):
    return np.random.default_rng(seed).laplace(0, 12, (rows, columns, 8, 8)).astype(np.int16)


def test_the_zigzag_is_the_standards():
    assert ZIGZAG[:10].tolist() == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24]
    assert ZIGZAG[-4:].tolist() == [47, 55, 62, 63]


@given(seeds)
def test_categories_are_bit_lengths_with_dc_as_a_difference(seed):
    blocks, previous, expected = random_blocks(seed, 2, 3), 0, []
    for block in blocks.reshape(-1, 64).tolist():
        expected.append(
            [(block[0] - previous).bit_length(), *(block[p].bit_length() for p in ZIGZAG[1:])]
        )
        previous = block[0]
    assert block_categories(blocks).tolist() == expected


def test_coefficients_are_those_of_an_independent_dct():
    grey = CAT.convert("L")
    stored = read_luminance(pictures.encoded(grey, quality=75))
    pixels = np.asarray(grey, float).reshape(30, 8, 40, 8).swapaxes(1, 2) - 128
    expected = np.rint(dctn(pixels, axes=(2, 3), norm="ortho") / stored.steps)
    assert np.abs(stored.blocks - expected).max() <= 1
    assert (stored.blocks == expected).mean() > 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"progressive": True},
        {"subsampling": 0},
        {"subsampling": 1},
        {"subsampling": 2},
        {"optimize": True},
        {"restart_marker_rows": 1},
    ],
)
def test_feature_1_is_the_same_however_the_stream_is_arranged(options):
    grey = category_key(read_luminance(pictures.encoded(CAT.convert("L"))).blocks)
    assert category_key(read_luminance(pictures.encoded(CAT, **options)).blocks) == pytest.approx(
        grey, abs=0.01
    )


def test_blocks_are_grouped_by_dc_category_largest_first():
    categories = np.zeros((4, 64), int)
    categories[:, 0], categories[:, 1] = [3, 0, 3, 3], [1, 7, 2, 6]
    assert block_regions.block_regions(categories)[:, :3].tolist() == [[0.75, 3, 3], [0.25, 0, 7]]


@given(seeds)
def test_metrics_agree_with_their_definitions_photo_by_photo(seed):
    blocks = [random_blocks(seed + number, 2 + number, 3) for number in range(4)]
    query, *others = (block_regions.block_regions(block_categories(each)) for each in blocks)
    photos = Ragged(np.concatenate(others), np.array([*map(len, others)]))
    keys, pairs = query[:, 1:], [cdist(query[:, 1:], other[:, 1:]) for other in others]
    assert block_regions.metric_1(query, photos) == pytest.approx([each.min() for each in pairs])
    assert block_regions.metric_2(query, photos) == pytest.approx([each[0, 0] for each in pairs])
    assert block_regions.metric_4(query, photos) == pytest.approx([each[0].min() for each in pairs])
    p2 = [np.linalg.norm(category_key(blocks[0]) - category_key(each)) for each in blocks[1:]]
    assert block_regions.metric_3(query, photos) == pytest.approx(p2)
    both_ways = [
        max(directed_hausdorff(keys, o[:, 1:])[0], directed_hausdorff(o[:, 1:], keys)[0])
        for o in others
    ]
    assert block_regions.hausdorff(query, photos) == pytest.approx(both_ways)


def test_p1_compares_the_mean_coefficients_of_paired_windows():
    blocks = random_blocks(0, 12, 18)
    means = blocks.reshape(6, 2, 6, 3, 64).mean(axis=(1, 3)).reshape(36, 64)
    expected = [
        means[first, k] > means[second, k]
        for first, second in window_pairs.PAIRS
        for k in range(64)
    ]
    bits = window_pairs.window_bits(blocks)
    assert np.unpackbits(np.frombuffer(bits, np.uint8)).tolist() == expected
    assert window_pairs.hamming(bits, [bits, bytes([bits[0] ^ 0b101]) + bits[1:]]).tolist() == [
        0,
        2,
    ]


def test_gamma_and_signs_are_those_of_equations_4_and_5():
    assert progressive.GAMMA[1].tolist() == [0, 3, 6, 7, 4, 1, 2, 5]
    assert progressive.GAMMA[3].tolist() == [0, 7, 2, 5, 4, 3, 6, 1]
    assert progressive.SIGNS[2].tolist() == [1, 1, -1, -1, -1, 1, 1, 1]


def test_six_steps_are_the_second_order_taylor_expansion():
    angle = (progressive.GAMMA - 4) * np.pi / 16
    expected = progressive.SIGNS * (1 - angle - angle**2 / 2) / np.sqrt(2)
    assert 2 * progressive.basis(6)[:, 1:] == pytest.approx(expected[:, 1:])
    assert 2 * np.abs(progressive.basis(6) - progressive.EXACT).max() == pytest.approx(
        0.027, abs=0.001
    )
    assert all(len(set(np.abs(step).round(9).ravel()) - {0}) == 1 for step in progressive.STEPS)


def test_the_exact_decoding_is_libjpegs_and_each_step_comes_closer():
    jpeg = pictures.encoded(CAT.convert("L"))
    stored = read_luminance(jpeg)
    exact = progressive.reconstruct(stored)
    assert np.abs(exact - np.asarray(Image.open(io.BytesIO(jpeg)), int)).max() <= 1
    steps = [
        progressive.psnr(progressive.reconstruct(stored, level), exact) for level in range(1, 7)
    ]
    assert steps == sorted(steps)
    assert steps[-1] > 50
    assert progressive.psnr_curve(stored, 3)[15] == pytest.approx(
        progressive.psnr(progressive.reconstruct(stored, 3, 16), exact), abs=0.01
    )


def test_one_coefficient_gives_each_blocks_mean():
    blocks = progressive.reconstruct(read_luminance(pictures.encoded(CAT.convert("L"))), 1, 1)
    assert np.abs(blocks[::8, ::8] - np.asarray(CAT.convert("L").reduce(8), int)).max() <= 1
