"""The distance measures of Baharudin 2005, section 2.7, from one query to many photos."""

import numpy as np

from retrieval.engine.arrays import Floats, Ragged, squared_distances, unit
from retrieval.engine.components.colour import BIN_COLOURS
from retrieval.engine.jpeg.block_regions import key_distances

COVARIANCE_SHRINKAGE = 0.1


def euclidean(query: Floats, photos: Floats) -> Floats:
    """Ranks as the mean squared error does."""
    return np.asarray(np.linalg.norm(photos - query, axis=1))


def cosine(query: Floats, photos: Floats) -> Floats:
    return np.asarray(1 - unit(photos) @ unit(query))


def intersection(query: Floats, photos: Floats) -> Floats:
    """The share of the query's histogram that a photo's does not cover (Swain and Ballard)."""
    return np.asarray(1 - np.minimum(photos, query).sum(axis=1) / query.sum())


def mahalanobis(query: Floats, photos: Floats, population: Floats) -> Floats:
    """The covariance is shrunk towards a sphere: that of histograms has no inverse."""
    centred = population.astype(float) - population.mean(axis=0)
    covariance = centred.T @ centred / len(population)
    ridge = COVARIANCE_SHRINKAGE * np.trace(covariance) / len(query) + 1e-9
    whitening = np.linalg.cholesky(np.linalg.inv(covariance + ridge * np.eye(len(query))))
    return np.asarray(np.linalg.norm((photos - query) @ whitening, axis=1))


def colour_movers(query: Floats, photos: Floats) -> Floats:
    """Earth mover's distance between colour histograms, with RGB distance as the ground."""
    costs = np.sqrt(squared_distances(BIN_COLOURS, BIN_COLOURS)) / 255
    return np.array([_transport(query, photo, costs) for photo in photos])


def region_movers(query: Floats, photos: Ragged) -> Floats:
    """Earth mover's distance between two photos' compressed-domain regions."""
    costs = Ragged(key_distances(query, photos), photos.counts).split()
    pairs = zip(photos.split(), costs, strict=True)
    return np.array([_transport(photo[:, 0], query[:, 0], cost) for photo, cost in pairs])


def _transport(supply: Floats, demand: Floats, costs: Floats) -> float:
    from ot.lp import emd2  # noqa: PLC0415 (slow to import, and rarely needed)

    if not supply.any():
        return np.inf
    supply, demand = (
        mass / mass.sum(dtype=float) for mass in (supply.astype(float), demand.astype(float))
    )
    return float(emd2(supply, demand, costs, check_marginals=False, center_dual=False))
