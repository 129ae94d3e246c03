"""Compressed-domain regions and their metrics (Baharudin 2005, sections 4.3 and 4.5).

A photo's regions are rows of 65 values, largest region first: the share of the photo's blocks,
then the 64-value key. Every metric takes the query's rows and those of a whole collection.
"""

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Ragged, squared_distances

ROW_WIDTH = 65


def block_regions(categories: Ints) -> Floats:
    """Group (blocks, 64) categories by their DC difference's category: at most 16 groups."""
    members = categories[:, 0] == np.unique(categories[:, 0])[:, None]
    counts = members.sum(axis=1, keepdims=True)
    rows = np.hstack([counts / len(categories), members.astype(float) @ categories / counts])
    return rows[np.argsort(-counts.ravel(), kind="stable")]


def key_distances(query: Floats, photos: Ragged) -> Floats:
    """(all photos' regions, the query's regions), Euclidean."""
    return np.sqrt(squared_distances(photos.rows[:, 1:].astype(float), query[:, 1:].astype(float)))


def metric_1(query: Floats, photos: Ragged) -> Floats:
    """The closest pair of regions."""
    return photos.reduce(np.minimum, key_distances(query, photos).min(axis=1), np.inf)


def metric_2(query: Floats, photos: Ragged) -> Floats:
    """Largest region against largest region."""
    distances = key_distances(query[:1], photos)[:, 0]
    is_largest = np.isin(np.arange(len(distances)), photos.counts.cumsum() - photos.counts)
    return photos.reduce(np.minimum, np.where(is_largest, distances, np.inf), np.inf)


def metric_3(query: Floats, photos: Ragged) -> Floats:
    """Keys averaged by block count. That average is Feature 1, so this ranks as P2 does."""
    keys = photos.reduce(np.add, photos.rows[:, :1] * photos.rows[:, 1:], np.inf)
    return np.asarray(np.linalg.norm(keys - query[:, 0] @ query[:, 1:], axis=1))


def metric_4(query: Floats, photos: Ragged) -> Floats:
    """The query's largest region against every region."""
    return metric_1(query[:1], photos)


def hausdorff(query: Floats, photos: Ragged) -> Floats:
    """The region furthest from any in the other photo. Section 2.7 misprints max-min as max-max."""
    distances = key_distances(query, photos)
    from_query = photos.reduce(np.minimum, distances, np.inf).max(axis=1)
    return np.asarray(
        np.maximum(from_query, photos.reduce(np.maximum, distances.min(axis=1), np.inf))
    )
