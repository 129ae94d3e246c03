"""All that a person can see, newest first, with the undated photos last."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import groupby
from typing import NamedTuple

import numpy as np
from django.contrib.auth.models import User

from gallery.batches import among, in_order
from gallery.models import Description, Photo
from retrieval.engine.arrays import Ints
from retrieval.engine.once import once
from retrieval.search.lexicon import Lexicon
from retrieval.store.snapshots import Snapshot

UNDATED = datetime.min.replace(tzinfo=UTC)
PLACES_OF_A_DAY = 3


class Spot(NamedTuple):
    """Where a photo lies on the timeline. It need not exist."""

    moment: datetime
    photo: int

    @classmethod
    def of(cls, photo: Photo) -> "Spot":
        return cls(photo.taken_at or UNDATED, photo.pk)

    @classmethod
    def top_of(cls, day: date | None) -> "Spot":
        """Just before the photos of that day, or those with none."""
        return cls(datetime.combine(day, time.max, UTC) if day else UNDATED, 2**53)

    def __str__(self) -> str:
        return f"{self.moment.replace(tzinfo=None).isoformat()}_{self.photo}"


TOP = Spot.top_of(date.max)


@dataclass(frozen=True)
class Day:
    date: str  # ISO, as far as it is known; empty if not at all
    places: list[str]
    photos: list[Photo]


class Timeline:
    def __init__(self, user: User) -> None:
        self.lexicon = Lexicon(Snapshot(), user)
        self.facet = self.lexicon.facet("day")

    def months(self) -> list[tuple[str, int]]:
        """Each as `2019-07` with its number of photos, and last `undated`."""
        counts: Counter[str] = Counter()
        for code, count in zip(*self._days, strict=True):
            counts[self.facet.names.spellings[code][:7]] += int(count)
        return list((counts + Counter(undated=len(self._undated))).items())

    def after(self, start: Spot, count: int, backwards: bool = False) -> list[Photo]:
        """The nearest first, whichever way."""
        codes, counts = self._days
        days, first = self.facet.names.days[codes], np.datetime64(start.moment.date())
        ahead = np.flatnonzero(days >= first)[::-1] if backwards else np.flatnonzero(days <= first)
        # The first day may lie wholly behind the start.
        enough = np.searchsorted(counts[ahead[1:]].cumsum(), count) + 2
        dated = self.lexicon.photos_with("day", codes[ahead[:enough]].tolist())
        rows = among(Photo.objects.values_list("taken_at", "pk"), np.flatnonzero(dated).tolist())
        edge = np.searchsorted(self._undated, start.photo if start.moment == UNDATED else 2**53)
        near = self._undated[max(edge - count, 0) : edge + count + 1].tolist()
        spots = [Spot(moment or UNDATED, pk) for moment, pk in rows]
        spots += [Spot(UNDATED, pk) for pk in near]
        beyond = [spot for spot in spots if (spot > start if backwards else spot < start)]
        chosen = sorted(beyond, reverse=not backwards)[:count]
        return list(in_order(Photo, [spot.photo for spot in chosen]))

    def by_day(self, photos: list[Photo]) -> list[Day]:
        rows = Description.objects.values_list("pk", "taken", "place")
        said = {pk: (taken, place) for pk, taken, place in among(rows, (p.pk for p in photos))}
        may_know = self.lexicon.known("place")

        def day_of(photo: Photo) -> str:
            stamped = photo.taken_at.date().isoformat() if photo.taken_at else ""
            return (photo.pk in said and said[photo.pk][0][:10]) or stamped

        days = []
        for day, group in groupby(photos, day_of):
            own = list(group)
            places = (said[p.pk][1] for p in own if p.pk in said and may_know[p.pk])
            cities = Counter(place.partition(", ")[0] for place in places if place)
            days.append(Day(day, [name for name, _ in cities.most_common(PLACES_OF_A_DAY)], own))
        return days

    @once
    def _days(self) -> tuple[Ints, Ints]:
        """The codes of those with photos, newest first, and how many each has."""
        codes = np.argsort(self.facet.names.days)[::-1]
        counts = np.array(self.facet.counts(codes.tolist(), self.lexicon.known("day")), int)
        return codes[counts > 0], counts[counts > 0]

    @once
    def _undated(self) -> Ints:
        return np.flatnonzero(self.lexicon.known("day") & self.lexicon.lacking("day"))
