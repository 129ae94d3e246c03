"""Answers a query: the same code for pages, the API, commands and evaluations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice, takewhile

import numpy as np
from django.contrib.auth.models import User

from gallery.batches import among
from gallery.models import Photo
from retrieval.analysis import regions
from retrieval.engine.arrays import Mask
from retrieval.engine.ranking.lookups import SimilarRegion
from retrieval.engine.ranking.ranker import Hit, Ranker
from retrieval.search import filters
from retrieval.search.asking import Asking
from retrieval.search.query import Query

# Up to this many matches, their dates are fetched. Past it, the date index is walked.
MOST_SORTED = 5000


@dataclass(frozen=True)
class Page:
    hits: list[Hit]
    more: bool


class Results:
    def __init__(
        self, user: User, query: Query, thumbs: Mapping[int, bool] = {}, within: Mask | None = None
    ) -> None:
        self.query, self.asking = query, Asking(user, query, thumbs, within)
        self.ranker = Ranker(self.asking.scope, self.asking.question())
        self.notices, self.thumbs, self.weights = (
            self.asking.notices,
            self.asking.thumbs,
            self.ranker.weights,
        )

    def page(self, offset: int, limit: int) -> Page:
        stop = offset + limit + 1
        if self.query.sort != "relevance":
            hits = list(islice(self._by_date(), offset, stop))
        elif self.query.cutoff:
            hits = list(takewhile(lambda hit: hit.good, self.ranker.hits(offset, stop)))
        else:
            return Page(list(self.ranker.hits(offset, stop - 1)), stop <= self.ranker.count)
        return Page(hits[:limit], len(hits) > limit)

    def good(self) -> Iterator[Hit]:
        return takewhile(lambda hit: hit.good, self.ranker.hits())

    def visible_query(self) -> Query:
        """Less the photos and albums that the user can no longer see."""
        return replace(self.query, albums=self.asking.scope.albums, **self.asking.visible)

    def marks(self, hits: list[Hit]) -> dict[int, str]:
        """In a category search, whether a curator or a model put each photo there."""
        if not (category := self.asking.category):
            return {}
        confirmed = filters.labelled(self.asking.snapshot, category, True)
        return {hit.photo: "confirmed" if confirmed[hit.photo] else "predicted" for hit in hits}

    def outlines(self, hits: list[Hit]) -> dict[int, str]:
        """Around the regions that the query's keywords, or its example region, matched."""
        ids = [hit.photo for hit in hits]
        keywords = [
            condition.keyword
            for condition in filters.conditions(self.query)
            if not condition.absent
        ]
        numbers = regions.keyword_regions(ids, keywords) if keywords else {}
        for cue in self.asking.cues:
            if isinstance(cue, SimilarRegion):
                for photo, number in cue.closest(np.array(ids, int)).items():
                    numbers.setdefault(photo, []).append([number])
        return regions.outlines(numbers)

    def _by_date(self) -> Iterator[Hit]:
        """The good matches by the date taken, and then those without one."""
        hits = {hit.photo: hit for hit in self.good()} if self.asking.selective else {}
        matches = self.asking.snapshot.of(hits) if self.asking.selective else self.ranker.allowed
        newest, dated = self.query.sort == "newest", Photo.objects.filter(taken_at__isnull=False)
        if np.count_nonzero(matches) <= MOST_SORTED:
            rows = among(dated.values_list("taken_at", "pk"), np.flatnonzero(matches).tolist())
            ordered: Iterable[int] = [pk for _, pk in sorted(rows, reverse=newest)]
        else:
            order = ["-taken_at", "-pk"] if newest else ["taken_at", "pk"]
            ordered = dated.order_by(*order).values_list("pk", flat=True).iterator(500)
        remaining = matches.copy()

        def undated() -> Iterator[int]:
            yield from np.flatnonzero(remaining)[:: -1 if newest else 1].tolist()

        for photo in chain(ordered, undated()):
            if photo < len(remaining) and remaining[photo]:
                remaining[photo] = False
                yield hits.get(photo) or Hit(photo, 0.0, {}, good=True)
