"""Answers a query: the same code for pages, the API, commands and evaluations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np
from django.contrib.auth.models import User

from gallery.batches import among
from gallery.models import Photo
from retrieval.engine.arrays import Mask
from retrieval.engine.parts import Box
from retrieval.engine.ranking.ranker import Hit, Ranker
from retrieval.search import lessons, planning
from retrieval.search.clause import Clause
from retrieval.search.clauses.albums import Albums
from retrieval.search.clauses.words import Words
from retrieval.search.draft import Mark, part_marks
from retrieval.search.query import Query

# Up to this many matches, their dates are fetched. Past it, the date index is walked.
MOST_SORTED = 5000
# Each part that may have emptied a search costs another search.
MOST_SUSPECTS = 5


@dataclass(frozen=True)
class Page:
    hits: list[Hit]
    more: bool


class Results:
    def __init__(
        self,
        user: User,
        query: Query,
        thumbs: Mapping[int, bool] = {},
        within: Mask | None = None,
        boxes: Mapping[int, Box] = {},
    ) -> None:
        self.query = query
        self.draft = planning.resolve(user, query, thumbs, within)
        self.boxes = {photo: boxes[photo] for photo in self.draft.thumbs if photo in boxes}
        plan = planning.plan(self.draft, query.ranking.strategy, self.boxes)
        self.ranker = Ranker(self.draft.scope, plan)
        self.notices = [notice for terms in self.draft.terms for notice in terms.notices]
        self.thumbs = self.draft.thumbs
        self.weights = self.ranker.weights

    @property
    def lesson(self) -> str:
        """Empty until there are thumbs."""
        has_part = self.ranker.shared_part is not None
        return lessons.in_words(self.weights, has_part) if self.thumbs else ""

    def page(self, offset: int, limit: int) -> Page:
        stop = offset + limit + 1
        if self.query.ranking.sort != "relevance":
            hits = list(islice(self._by_date(), offset, stop))
        elif self.query.ranking.cutoff:
            hits = list(takewhile(lambda hit: hit.good, self.ranker.hits(offset, stop)))
        else:
            return Page(list(self.ranker.hits(offset, stop - 1)), stop <= self.ranker.count)
        return Page(hits[:limit], len(hits) > limit)

    def good(self) -> Iterator[Hit]:
        """Those with a thumb up, and then those above the divider."""
        return chain(self.ranker.liked(), takewhile(lambda hit: hit.good, self.ranker.hits()))

    def obstacles(self, first: Page) -> list[Clause]:
        """If filters leave no good match: the parts without any one of which there is one."""
        filters = [
            clause
            for clause, terms in zip(self.query.clauses, self.draft.terms, strict=False)
            if terms.mask is not None and (terms.only_orders or not terms.cues)
        ]
        if self.thumbs or not filters or any(hit.good for hit in first.hits):
            return []
        others = [each for each in self.query.clauses if isinstance(each, Words | Albums)]
        suspects = [*filters, *others][:MOST_SUSPECTS]
        return [each for each in suspects if self._has_a_match(self.query.without(each))]

    def _has_a_match(self, query: Query) -> bool:
        return any(hit.good for hit in Results(self.draft.user, query).ranker.hits(0, 1))

    def visible_query(self) -> Query:
        """Less the photos and albums that the user can no longer see."""
        visible = {name: value for each in self.draft.terms for name, value in each.visible.items()}
        return self.query.changed(**visible)

    def marks(self, hits: list[Hit]) -> dict[int, Mark]:
        """By photo id: what the clauses have to show on each result."""
        marks = dict.fromkeys((hit.photo for hit in hits), Mark())
        for terms in self.draft.terms:
            for photo, mark in terms.marks(list(marks)).items():
                marks[photo] |= mark
        if shared := self.ranker.shared_part:
            for photo, mark in part_marks(shared, list(marks)).items():
                marks[photo] |= mark
        return marks

    def _by_date(self) -> Iterator[Hit]:
        """The good matches by the date taken, and then those without one."""
        hits, matches = {}, self.ranker.allowed
        if self.thumbs or planning.selecting_cues(self.draft):
            hits = {hit.photo: hit for hit in self.good()}
            matches = self.draft.snapshot.of(hits)
        newest = self.query.ranking.sort == "newest"
        dated = Photo.objects.filter(taken_at__isnull=False)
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
