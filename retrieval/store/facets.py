"""Which photos have which person, tag, place, camera, rating or day, in everyone's libraries.

They are kept in memory and patched with what has changed, so that reading a sentence and counting
suggestions ask the database almost nothing. Callers must apply access to what they give out.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import F, IntegerField, QuerySet, TextField
from django.db.models.functions import Cast, Round, Substr
from numpy.typing import NDArray

from gallery.batches import among
from gallery.models import Description, Photo, Tag
from gallery.places.spelling import fold
from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.once import once
from retrieval.store import caches
from retrieval.store.snapshots import Snapshot

AREAS_A_DEGREE = 10
AREAS_AROUND = 4000  # more than there are


@dataclass(frozen=True)
class _Source:
    rows: Callable[[], QuerySet[Any]]
    column: str
    names: Callable[[Any], Iterable[str]] = field(default=lambda value: [str(value)])


def _days() -> QuerySet[Any]:
    """As text, which is many times quicker to fetch than a time."""
    day = Substr(Cast("taken_at", TextField()), 1, len("2019-07-14"))
    return Photo.objects.exclude(taken_at=None).annotate(day=day)


def _areas() -> QuerySet[Any]:
    """A position to the nearest tenth of a degree, as one number."""
    north, east = (Round(F(name) * AREAS_A_DEGREE) for name in ("latitude", "longitude"))
    area = Cast(
        (north + 90 * AREAS_A_DEGREE) * AREAS_AROUND + east + AREAS_AROUND // 2, IntegerField()
    )
    return Description.objects.exclude(latitude=None).annotate(area=area)


def position_of(area: str) -> tuple[float, float]:
    north, east = divmod(int(area), AREAS_AROUND)
    return north / AREAS_A_DEGREE - 90, (east - AREAS_AROUND // 2) / AREAS_A_DEGREE


SOURCES = {
    "person": _Source(lambda: Description.objects.exclude(people=[]), "people", set),
    "tag": _Source(Tag.objects.all, "name"),
    "place": _Source(
        lambda: Description.objects.exclude(place=""), "place", lambda place: {*place.split(", ")}
    ),
    "camera": _Source(lambda: Photo.objects.exclude(camera=""), "camera"),
    "rating": _Source(lambda: Description.objects.exclude(rating=None), "rating"),
    "day": _Source(_days, "day"),
    "area": _Source(_areas, "area"),
}


class Names:
    """In the order first seen, which gives each its code. No photo may have some any longer."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self.spellings = spellings

    def containing(self, words: str) -> list[int]:
        """The codes of those with these folded words in a row."""
        return self.starting(f"{words} ")

    def with_all(self, words: str) -> list[int]:
        """Likewise, with others between them."""
        each = [set(self.containing(word)) for word in words.split()]
        return sorted(set.intersection(*each)) if each else []

    def starting(self, letters: str) -> list[int]:
        """The codes of those with a word at which these folded letters begin."""
        first = bisect_left(self._tails, (letters,))
        last = bisect_left(self._tails, (letters + chr(0x10FFFF),), first)
        return sorted({code for _, code in self._tails[first:last]})

    def exactly(self, words: str) -> list[int]:
        return [code for code in self.containing(words) if self.folded[code] == words]

    @once
    def folded(self) -> list[str]:
        return list(map(fold, self.spellings))

    @once
    def days(self) -> NDArray[np.datetime64]:
        return np.array(self.spellings, "datetime64[D]")

    @once
    def _tails(self) -> list[tuple[str, int]]:
        return sorted(
            (f"{name[start:]} ", code)
            for code, name in enumerate(self.folded)
            for start in range(len(name))
            if start == 0 or name[start - 1] == " "
        )


@dataclass(frozen=True)
class Facet:
    revision: int
    names: Names
    # Pair by pair, sorted by code.
    codes: Ints
    photos: Ints

    def photos_with(self, codes: Iterable[int], among: Mask) -> Mask:
        found = np.zeros_like(among)
        found[self._photos_of(list(codes), len(among))] = True
        return found & among

    def counts(self, codes: list[int], among: Mask) -> list[int]:
        running = np.append(0, among[self._photos_of(codes, len(among))].cumsum())
        ends = np.append(0, self._lengths(codes).cumsum())
        return list(np.diff(running[ends]).tolist())

    def tally(self, among: Mask) -> tuple[Ints, Ints]:
        """By code: how many of these photos have it, and the latest that does."""
        codes, photos = self.pairs(among)
        latest = np.zeros(len(self.names.spellings), int)
        np.maximum.at(latest, codes, photos)
        return np.bincount(codes, minlength=len(latest)), latest

    def pairs(self, among: Mask) -> tuple[Ints, Ints]:
        """Codes, and the photos that have them."""
        kept = among[np.where(self.photos < len(among), self.photos, 0)]
        return self.codes[kept], self.photos[kept]

    def _photos_of(self, codes: list[int], size: int) -> Ints:
        """One newer than the caller's masks becomes 0, which is no photo's id."""
        starts, lengths = self._starts[codes], self._lengths(codes)
        steps = np.repeat(starts - (lengths.cumsum() - lengths), lengths)
        ids = self.photos[steps + np.arange(len(steps))]
        return np.where(ids < size, ids, 0)

    def _lengths(self, codes: list[int]) -> Ints:
        return np.asarray(self._starts[1:][codes] - self._starts[codes])

    @once
    def _starts(self) -> Ints:
        return self.codes.searchsorted(np.arange(len(self.names.spellings) + 1))


def read(snapshot: Snapshot, kind: str) -> Facet:
    kept: Facet | None = caches.FACETS.get(kind)
    changed = snapshot.changed_since(kept.revision) if kept else None
    if kept and changed == []:
        return kept
    source = SOURCES[kind]
    rows = source.rows().order_by()
    photo = "photo" if rows.model is Tag else "pk"
    found = rows.values_list(photo, source.column)
    if kept is None or changed is None:
        kept = Facet(0, Names([]), np.empty(0, np.int32), np.empty(0, np.int32))
    pairs = among(found, changed, photo) if changed else found.iterator(20_000)

    code_of = {name: code for code, name in enumerate(kept.names.spellings)}
    coded = (
        (code_of.setdefault(name, len(code_of)), pk)
        for pk, value in pairs
        for name in source.names(value)
    )
    new: Ints = np.fromiter(coded, np.dtype((np.int32, 2)))
    unchanged = ~np.isin(kept.photos, changed or [])
    codes = np.concatenate([kept.codes[unchanged], new[:, 0]])
    photos = np.concatenate([kept.photos[unchanged], new[:, 1]])
    order = codes.argsort(kind="stable")
    names = kept.names if len(code_of) == len(kept.names.spellings) else Names(list(code_of))
    facet = Facet(snapshot.clock.revision, names, codes[order], photos[order])
    caches.FACETS.put(kind, facet)
    return facet
