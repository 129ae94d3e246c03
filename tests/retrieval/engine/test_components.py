import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import distance

from gallery.imaging.renditions import working_jpeg
from retrieval.engine import distances, metrics, signature
from retrieval.engine.components import COMPONENTS, colour, layout, shape, texture, tone
from retrieval.engine.space import Space
from tests import pictures
from tests.retrieval.engine.collections import RECIPE


def test_the_colour_histogram_is_numpys():
    pixels = np.asarray(pictures.sample("coffee"))
    counts, _ = np.histogramdd(pixels.reshape(-1, 3), bins=4, range=[(0, 256)] * 3)
    assert colour.colour_histogram(pixels) == pytest.approx(counts.ravel() / counts.sum())


def test_lbp_codes_a_pixel_by_its_eight_neighbours():
    window = np.array([[6, 5, 2], [7, 6, 1], [9, 8, 7]], np.uint8)
    code = 1 + 16 + 32 + 64 + 128
    histogram = texture.lbp_histogram(np.dstack([window, window, np.zeros_like(window)]))
    assert {int(index): histogram[index] for index in np.flatnonzero(histogram)} == pytest.approx(
        {code // 4: 2 / 3, 63: 1 / 3}
    )


def test_layout_tells_top_from_bottom():
    cells = layout.colour_layout(pictures.halves("white", "black")).reshape(8, 8, 3)
    assert cells[:4, :, 0] == pytest.approx(np.full((4, 8), 127 / 255))
    assert cells[4:, :, 0] == pytest.approx(np.full((4, 8), -128 / 255))


def test_shape_finds_the_direction_and_place_of_an_edge():
    edges = shape.edge_orientations(pictures.halves("white", "black")).reshape(3, 3, 8)
    assert edges[1, :, 4].sum() == pytest.approx(1)
    assert not shape.edge_orientations(pictures.flat("red")).any()


def test_a_component_of_another_version_counts_as_absent():
    made = signature.extract(working_jpeg(pictures.sample("cat")), RECIPE, None)
    vectors = signature.unpack(
        RECIPE,
        [
            (1, made.recipe, made.vectors),
            (2, made.recipe.replace("colour:1", "colour:0"), made.vectors),
        ],
    )
    assert vectors.present[0].tolist() == [not each.learnt for each in COMPONENTS.values()]
    assert vectors.has("colour").tolist() == [True, False]
    assert np.array_equal(*vectors.raw("texture"))
    points = Space.fit(vectors).place(vectors)
    assert np.isfinite(points.likeness(points)).all()


def test_distances_agree_with_scipy():
    population = np.random.default_rng(0).dirichlet(np.ones(64), 200)
    query, photos = population[0], population[1:4]
    assert distances.euclidean(query, photos) == pytest.approx(
        [distance.euclidean(query, p) for p in photos]
    )
    assert distances.cosine(query, photos) == pytest.approx(
        [distance.cosine(query, p) for p in photos]
    )
    assert distances.intersection(query, photos) == pytest.approx(
        [distance.cityblock(query, p) / 2 for p in photos]
    )
    covariance = np.cov(population.T, bias=True)
    inverse = np.linalg.inv(covariance + (0.1 * np.trace(covariance) / 64 + 1e-9) * np.eye(64))
    assert distances.mahalanobis(query, photos, population) == pytest.approx(
        [distance.mahalanobis(query, p, inverse) for p in photos]
    )


def test_the_earth_movers_distance_is_the_transport_problems_optimum():
    supply, demand = np.random.default_rng(1).dirichlet(np.ones(64), 2)
    costs = distance.cdist(colour.BIN_COLOURS, colour.BIN_COLOURS) / 255
    sums = np.vstack([np.kron(np.eye(64), np.ones(64)), np.kron(np.ones(64), np.eye(64))])
    optimum = linprog(costs.ravel(), A_eq=sums, b_eq=np.concatenate([supply, demand])).fun
    assert distances.colour_movers(supply, demand[None]) == pytest.approx([optimum])


def test_ranking_measures_by_hand():
    hits = np.array([True, False, True, False])
    assert metrics.precision_by_rank(hits) == pytest.approx([1, 1 / 2, 2 / 3, 1 / 2])
    assert metrics.average_precision(hits, relevant=4) == pytest.approx((1 + 2 / 3) / 4)
    assert metrics.precision_recall_curve(hits, 4) == pytest.approx(
        [1, 1, 1, 2 / 3, 2 / 3, 2 / 3, 0, 0, 0, 0, 0]
    )
    low, high = metrics.confidence_interval(np.tile([0.0, 1.0], 50), seed=0)
    assert (low, high) == pytest.approx((0.5 - 0.098, 0.5 + 0.098), abs=0.015)


def test_tone_is_the_mean_and_spread_of_light_and_colour():
    assert tone.tone(pictures.halves("white", "black")) == pytest.approx(
        [0, 0, 0, -0.5, 0.5, 0], abs=0.01
    )
    assert tone.tone(pictures.flat("red")) == pytest.approx([-0.2, -0.17, 0.5, 0.5, 0, 0], abs=0.01)
