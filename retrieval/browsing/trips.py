"""Trips, as proposed from the dates and positions of a person's own photos."""

from collections import Counter
from dataclasses import dataclass
from datetime import date

import numpy as np
from django.contrib.auth.models import User
from django.utils import dateformat

from gallery import access
from gallery.batches import inline
from gallery.models import Album, Description
from gallery.organising import albums
from retrieval.engine import trips as engine
from retrieval.engine.arrays import Ints
from retrieval.search.lexicon import Lexicon
from retrieval.store import facets
from retrieval.store.snapshots import Snapshot

LEAST_PHOTOS = 5
# So many of its photos name a trip, and a place that has this share of them does so alone.
NAMING_PHOTOS = 12
MOST_OF_IT = 0.6


@dataclass(frozen=True)
class Trip:
    name: str
    first: date
    last: date
    photos: list[int]  # of those days, with a position or without
    cover: int
    album: int | None  # if there is one of its name

    @property
    def count(self) -> int:
        return len(self.photos)


def of(user: User) -> list[Trip]:
    """The latest first."""
    lexicon = Lexicon(Snapshot(), user)
    own, by_day, by_area = (
        lexicon.snapshot.owned_or_in(user, []),
        *map(lexicon.facet, ("day", "area")),
    )
    codes, dated = by_day.pairs(own)
    days = by_day.names.days[codes].astype(int)
    area_of = np.full(len(own), -1)
    area_codes, located = by_area.pairs(own)
    area_of[located] = area_codes
    visits = np.unique(np.stack([days, area_of[dated]])[:, area_of[dated] >= 0], axis=1)
    if not visits.size:
        return []
    positions = np.array([*map(facets.position_of, by_area.names.spellings)])[visits[1]]
    order = np.lexsort((dated, days))
    spans = [
        (first, last, dated[order[slice(*np.searchsorted(days, [first, last + 1], sorter=order))]])
        for first, last in reversed(engine.find(visits[0], positions))
    ]
    spans = [span for span in spans if len(span[2]) >= LEAST_PHOTOS]
    samples = [_spaced(photos[area_of[photos] >= 0]) for _, _, photos in spans]
    rows = Description.objects.filter(pk__in=inline(pk for each in samples for pk in each))
    places = dict(rows.values_list("pk", "place"))
    made = dict(access.albums(user, "own").values_list("name", "pk"))
    trips = []
    for (first, last, photos), sample in zip(spans, samples, strict=True):
        start, end = (np.datetime64(day, "D").item() for day in (first, last))
        name = Album.name_for(
            f"{_where([places.get(pk, '') for pk in sample])}, {_when(start, end)}"
        )
        trips.append(
            Trip(name, start, end, photos.tolist(), sample[len(sample) // 2], made.get(name))
        )
    return trips


def make_album(user: User, trip: Trip) -> int:
    """Or adds to the one that was made of it before."""
    with albums.destination(user, trip.album, trip.name) as album:
        albums.add(user, album, trip.photos)
        if not trip.album:
            Album.objects.filter(pk=album.pk).update(
                order=Album.Order.OLDEST, chosen_cover=trip.cover
            )
    return album.pk


def _spaced(photos: Ints) -> list[int]:
    return list(photos[:: -(-len(photos) // NAMING_PHOTOS)].tolist())


def _where(places: list[str]) -> str:
    """Its city, or else its country, or else its two main countries."""
    levels = [place.split(", ") for place in places if place]
    cities, countries = (Counter(each[level] for each in levels) for level in (0, -1))
    for names in (cities, countries):
        if names and names.most_common(1)[0][1] >= MOST_OF_IT * len(levels):
            return names.most_common(1)[0][0]
    return " and ".join(name for name, _ in countries.most_common(2)) or "A trip"


def _when(first: date, last: date) -> str:
    """To the day, so that two trips to one place have two names."""
    shape = "j F Y" if first.year != last.year else "j F" if first.month != last.month else "j"
    start = f"{dateformat.format(first, shape)} to " * (first != last)
    return start + dateformat.format(last, "j F Y")
