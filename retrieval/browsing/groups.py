"""The places, people, tags, folders, years and albums of some photos, with counts and covers."""

from collections import Counter
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Count
from more_itertools import map_reduce, take

from gallery import access, text
from gallery.batches import inline
from gallery.models import Description, Membership
from gallery.organising import browsing
from retrieval.engine.arrays import Mask
from retrieval.search import planning
from retrieval.search.clauses.when import When
from retrieval.search.lexicon import Lexicon
from retrieval.search.results import Results
from retrieval.store.snapshots import Snapshot

# The facet of each kind, which is also the field of a search.
FACETS = {"place": "place", "people": "person", "tags": "tag"}
# A search's spread is of so many of its good matches, since each has to be scored.
MOST_SPREAD = 1000
MOST_OF_A_KIND = 12


@dataclass(frozen=True)
class Group:
    name: str
    count: int
    query: dict[str, Any]  # a search for it; of a folder, its album and path
    cover: int | None = None


@dataclass(frozen=True)
class Spread:
    count: int
    is_complete: bool
    groups: dict[str, list[Group]]  # by field


def of_kind(user: User, field: str) -> list[Group]:
    """The largest first."""
    if field != "folders":
        lexicon = Lexicon(Snapshot(), user)
        return _in_facet(lexicon, field, lexicon.known(FACETS[field]))
    groups = [
        Group(each.name, each.photos, {"album": album.pk, "folder": each.path}, each.cover)
        for album in access.albums(user)
        for each in browsing.subfolders(album, "")
    ]
    return _largest_first(groups)


def spread(found: Results) -> Spread:
    """Of a search's good matches."""
    lexicon, matches, is_complete = found.draft.lexicon, found.ranker.allowed, True
    if found.thumbs or planning.selecting_cues(found.draft):
        good = [hit.photo for hit in take(MOST_SPREAD + 1, found.good())]
        matches, is_complete = lexicon.snapshot.of(good[:MOST_SPREAD]), len(good) <= MOST_SPREAD
    groups = {
        "when": _years(lexicon, matches, bool(found.query.get(When))),
        "place": _in_facet(lexicon, "place", matches & lexicon.known("place")),
        "people": _in_facet(lexicon, "people", matches),
        "albums": _albums(lexicon, matches),
    }
    shown = {field: each[:MOST_OF_A_KIND] for field, each in groups.items()}
    return Spread(int(np.count_nonzero(matches)), is_complete, shown)


def _in_facet(lexicon: Lexicon, field: str, among: Mask) -> list[Group]:
    """Spellings that differ only in case are one."""
    facet = lexicon.facet(FACETS[field])
    counts, latest = facet.tally(among)
    alike = map_reduce(
        np.flatnonzero(counts).tolist(), lambda code: text.fold(facet.names.spellings[code])
    )
    groups = []
    for codes in alike.values():
        name = facet.names.spellings[commonest := max(codes, key=counts.__getitem__)]
        query = {field: name if field == "place" else [name]}
        groups.append(Group(name, int(counts[codes].sum()), query, int(latest[commonest])))
    return _largest_first(_joined_places(groups) if field == "place" else groups)


def _joined_places(groups: list[Group]) -> list[Group]:
    """A city, its region and its country are one group if they have the same photos."""
    rows = Description.objects.filter(pk__in=inline({each.cover or 0 for each in groups}))
    levels = {pk: place.split(", ") for pk, place in rows.values_list("pk", "place")}
    joined = []
    for (_, cover), same in map_reduce(groups, attrgetter("count", "cover")).items():
        by_name = {each.name: each for each in same}
        names = [name for name in levels.get(cover, []) if name in by_name] or [*by_name]
        name = ", ".join(dict.fromkeys([names[0], names[-1]]))
        joined.append(replace(by_name[names[0]], name=name))
    return joined


def _years(lexicon: Lexicon, among: Mask, has_period: bool) -> list[Group]:
    """A year must not take the place of a period such as "July", so it then goes as two dates."""
    facet = lexicon.facet("day")
    counts, _ = facet.tally(among)
    years: Counter[str] = Counter()
    for code in np.flatnonzero(counts).tolist():
        years[facet.names.spellings[code][:4]] += int(counts[code])
    most = sorted(years.most_common(MOST_OF_A_KIND), reverse=True)
    dates = {
        year: {"taken_after": f"{year}-01-01", "taken_before": f"{year}-12-31"} for year in years
    }
    return [
        Group(year, count, dates[year] if has_period else {"when": year}) for year, count in most
    ]


def _albums(lexicon: Lexicon, among: Mask) -> list[Group]:
    if np.count_nonzero(among) <= MOST_SPREAD:
        rows = Membership.objects.filter(photo__in=inline(np.flatnonzero(among))).order_by()
        counts = dict(rows.values_list("album").annotate(Count("pk")))
    else:
        snapshot = lexicon.snapshot
        counts = {pk: np.count_nonzero(among & snapshot.in_albums([pk])) for pk in lexicon.albums}
    groups = [
        Group(name, int(counts[pk]), {"albums": [pk]})
        for pk, (name, _) in lexicon.albums.items()
        if counts.get(pk)
    ]
    return _largest_first(groups)


def _largest_first(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-group.count, group.name))
