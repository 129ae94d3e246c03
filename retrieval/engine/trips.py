"""Which days were spent away from home, from where photos were taken on them."""

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask

EARTH_KM = 6371
AWAY_KM = 100
# Home is where photos were taken in the most months, of those within so many days.
HOME_WITHIN = 550
LEAST_HOME_MONTHS = 3
# A trip goes on through so many days with no position.
LONGEST_GAP = 3


def find(days: Ints, positions: Floats) -> list[tuple[int, int]]:
    """The first and last day of each, from distinct pairs of a day's number and a position."""
    areas, area_of = np.unique(positions, axis=0, return_inverse=True)
    points = _on_globe(areas)
    is_away = np.ones(len(days), bool)
    for quarter in np.unique(days // 91):
        nearby, own = np.abs(days - 91 * quarter - 45) <= HOME_WITHIN, days // 91 == quarter
        is_away[own] = ~_at_home(points, area_of[own], area_of[nearby], days[nearby])
    away = np.unique(days[is_away])
    at_home = np.setdiff1d(days, away)
    came_home = np.diff(np.searchsorted(at_home, away)) > 0
    trips = np.split(away, np.flatnonzero(came_home | (np.diff(away) > LONGEST_GAP + 1)) + 1)
    return [(int(trip[0]), int(trip[-1])) for trip in trips if len(trip)]


def _at_home(areas: Floats, asked: Ints, visited: Ints, days: Ints) -> Mask:
    months = np.unique(np.stack([visited, days // 30]), axis=1)[0]
    if (counts := np.bincount(months)).max() < LEAST_HOME_MONTHS:
        return np.zeros(len(asked), bool)
    # Someone who has moved has two homes for a while.
    homes = areas[np.flatnonzero(counts >= max(counts.max() / 2, LEAST_HOME_MONTHS))]
    return np.asarray((areas[asked] @ homes.T).max(axis=1) > np.cos(AWAY_KM / EARTH_KM))


def _on_globe(positions: Floats) -> Floats:
    north, east = np.radians(positions).T
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], 1)
