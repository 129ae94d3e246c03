"""The one pipeline behind every search: candidates, then their full scores."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Ints, Mask, best_first
from retrieval.engine.components import COMPONENTS
from retrieval.engine.ranking.best_part import BestPart
from retrieval.engine.ranking.classic_feedback import Mars, Rocchio
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.ranking.cue import AllOf, Contributions, Cue, admitted, in_turn, total
from retrieval.engine.ranking.gaussian_process import GaussianProcess
from retrieval.engine.ranking.plan import Band, Feedback, Plan
from retrieval.engine.ranking.seeking import seek
from retrieval.engine.ranking.weights import fixed_shares
from retrieval.engine.space import Points

STRATEGIES: dict[str, type[GaussianProcess | Mars | Rocchio]] = {
    "default": GaussianProcess,
    "mars": Mars,
    "rocchio": Rocchio,
}
# Up to this many photos are all scored. More are scored a window at a time, in the index's order.
EXACT_LIMIT = 2500
# The fewest that keep 98% of the exact top 20 at a million photos.
WINDOW = 340
# Photos with no thumb that stand for the rest. The cost of fitting is cubic.
BACKGROUND = 40
WORTH_JUDGING_POOL = 400
# Of a query with several cues, the photos that meet them all go first: a mean would let a very
# good bus make up for its wrong colour. This is more than scores differ by.
WHOLE_QUERY, WHOLE_QUERY_BONUS = "whole_query", 2.0


@dataclass(frozen=True)
class Hit:
    photo: int
    score: float
    components: dict[str, float]
    good: bool  # above the divider


class Ranker:
    """Fitted to one plan. The photos that have a thumb are left out of its results."""

    def __init__(self, collection: Collection, plan: Plan) -> None:
        self.collection = collection
        self.plan = plan
        self.cue: Cue = AllOf(plan.cues, collection.space)
        self.allowed = plan.allowed.copy()
        self.window = EXACT_LIMIT if any(cue.loosely_probed for cue in plan.cues) else WINDOW
        self._loaded: dict[bytes, Points] = {}
        self._first = next(self._windows(self.allowed), np.empty(0, int))
        self.cue.study(self._points(self._first))

        thumbed = collection.points(np.fromiter(plan.thumbs, int))
        self.allowed[thumbed.ids] = False
        sample = collection.sample
        others = ~np.isin(sample.ids, np.concatenate([thumbed.ids, plan.examples.ids]))
        self.feedback = Feedback(
            prior=self.cue,
            pins=plan.pins,
            examples=plan.examples,
            thumbed=thumbed,
            relevant=np.array([plan.thumbs[photo] for photo in thumbed.ids.tolist()], bool),
            boxes=plan.boxes,
            collection=collection,
            # In a small album a fixed number would be most of the photos, wanted ones too.
            background=sample.take(np.flatnonzero(others)[: min(BACKGROUND, len(sample) // 8)]),
        )
        shares = plan.pins.shares()
        if len(thumbed):
            self.cue = learnt = STRATEGIES[plan.strategy](self.feedback)
            shares = learnt.shares
        self.is_weighted = any(cue.is_weighted for cue in (self.cue, *plan.cues))
        self.fixed_shares = fixed_shares(plan.cues)
        if self.fixed_shares.any() and not self.is_weighted:
            shares = self.fixed_shares
        self.weights = dict(zip(COMPONENTS, shares.tolist(), strict=True))
        # A thumb up on a photo that lacks a wanted look overrules that look.
        liked = thumbed.take(self.feedback.relevant)
        self._conditions = [
            cue
            for cue in plan.cues
            if cue.is_condition and (not cue.attracts or cue.admits(liked).all())
        ]
        self.count = int(np.count_nonzero(self.allowed))

    def hits(self, start: int = 0, stop: int | None = None) -> Iterator[Hit]:
        """Results `start` to `stop`. Windows before `start` are counted, not scored."""
        stop = self.count if stop is None else min(stop, self.count)
        position = 0
        for members, bands in self._strata():
            still_good = True
            for number, ids in enumerate(self._windows_of(members)):
                skip, position = max(start - position, 0), position + len(ids)
                if skip < len(ids) or (number == 0 and len(ids) < np.count_nonzero(members)):
                    wanted = slice(skip, len(ids) - max(position - stop, 0))
                    hits, still_good = self._score(ids, bands, wanted, still_good)
                    yield from hits
                if position >= stop:
                    return

    @property
    def shared_part(self) -> BestPart | None:
        """What the thumbs were taken to mean, if a part."""
        if isinstance(self.cue, GaussianProcess) and self.cue.part and self.cue.part_worth:
            return self.cue.part.best_part
        return None

    def liked(self) -> list[Hit]:
        """The photos with a thumb up that the masks allow."""
        thumbed = self.feedback.thumbed
        photos = thumbed.take(self.feedback.relevant & self.plan.allowed[thumbed.ids])
        return _hits(photos, self.cue.contributions(photos), np.arange(len(photos)), len(photos))

    def worth_judging(self, count: int) -> list[Hit]:
        """The photos whose thumbs would teach the most."""
        hits = {hit.photo: hit for hit in self.hits(0, WORTH_JUDGING_POOL)}
        photos = self.collection.points(np.fromiter(hits, int))
        if not len(photos):
            return []
        process = (
            self.cue if isinstance(self.cue, GaussianProcess) else GaussianProcess(self.feedback)
        )
        chosen = photos.ids[process.most_informative(photos, count)]
        return [hits[photo] for photo in chosen.tolist()]

    def _strata(self) -> list[tuple[Mask, list[Band]]]:
        """The allowed photos, split by the bands they are in, highest bonus first."""
        strata: list[tuple[Mask, list[Band]]] = [(self.allowed, [])]
        for band in self.plan.bands:
            own = self._meeting_conditions(band.members) if band.bonus > 0 else band.members
            inside = [(members & own, [*bands, band]) for members, bands in strata]
            outside = [(members & ~own, bands) for members, bands in strata]
            strata = [stratum for stratum in inside + outside if stratum[0].any()]
        return sorted(strata, key=lambda stratum: -sum(band.bonus for band in stratum[1]))

    def _meeting_conditions(self, members: Mask) -> Mask:
        """A red bus that is named “bus” does not lead “bus -red”. Only one window is looked at."""
        if not (self._conditions and (members := members & self.allowed).any()):
            return members
        photos = self.collection.points(next(self._windows(members), np.empty(0, int)))
        meeting = np.zeros_like(members)
        meeting[photos.ids] = admitted(self._conditions, photos)
        return meeting

    def _windows_of(self, members: Mask) -> Iterator[Ints]:
        count = np.count_nonzero(members)
        if not len(self.feedback.thumbed):
            return self._windows(members, self._first if count == self.count else None)
        if count <= EXACT_LIMIT:
            return self._windows(members)
        found = seek(self.cue, self.collection, members, self._first, self.window)
        first = found.take(slice(self.window))
        self._loaded = {first.ids.tobytes(): first}
        return self._windows(members, found.ids)

    def _windows(self, members: Mask, first: Ints | None = None) -> Iterator[Ints]:
        """Every member once. Each search leaves out what the earlier ones found."""
        if np.count_nonzero(members) <= EXACT_LIMIT:
            yield np.flatnonzero(members)[::-1]  # Equal scores list the newest first.
            return
        count = self.window
        found = self._candidates(members, count) if first is None else first
        while len(found):
            yield from np.split(found, range(self.window, len(found), self.window))
            members, count = members.copy(), count * 4
            members[found] = False
            found = self._candidates(members, count) if members.any() else found[:0]

    def _candidates(self, members: Mask, count: int) -> Ints:
        """The best of all, in turn with the best of those that a cue favours."""
        lists = [self.cue.candidates(members, count, self.collection.nearest)]
        for favoured in (
            cue.favoured & members for cue in self.plan.cues if cue.favoured is not None
        ):
            if np.count_nonzero(favoured) <= count // 2:
                lists.append(np.flatnonzero(favoured))
            else:
                lists.append(self.cue.candidates(favoured, count, self.collection.nearest))
        return in_turn(lists)

    def _points(self, ids: Ints) -> Points:
        if ids.tobytes() not in self._loaded:
            self._loaded = {ids.tobytes(): self.collection.points(ids)}
        return self._loaded[ids.tobytes()]

    def _score(
        self, ids: Ints, bands: list[Band], wanted: slice, still_good: bool
    ) -> tuple[list[Hit], bool]:
        """The `wanted` part of one window, and whether good matches go on after the window."""
        photos = self._points(ids)
        parts = dict(self.cue.contributions(photos))
        parts |= {band.name: np.full(len(photos), band.bonus) for band in bands}
        if bands or not still_good:
            matches = np.full(len(photos), bool(bands) and all(band.bonus > 0 for band in bands))
        else:
            matches = self.cue.matches(photos)
            if len(self.feedback.thumbed):
                matches = matches & admitted(self._conditions, photos)
            if len(self.plan.cues) > 1 or any(cue.lifts_matches for cue in self.plan.cues):
                parts[WHOLE_QUERY] = WHOLE_QUERY_BONUS * matches
        order = best_first(total(parts, len(photos)), len(photos))
        good = divider(matches[order])
        # The end of an index's window is its weakest part, and the next may start stronger.
        goes_on = good == len(order) or (len(ids) == self.window and good > 0.8 * self.window)
        good = len(order) if goes_on else good
        return _hits(photos, parts, order[wanted], good - wanted.start), goes_on


def _hits(photos: Points, parts: Contributions, rows: Ints, good: int) -> list[Hit]:
    """For the `rows` of `photos`, of which the first `good` are above the divider."""
    columns = {name: values[rows].tolist() for name, values in parts.items()}
    scored = zip(photos.ids[rows].tolist(), total(parts, len(photos))[rows].tolist(), strict=True)
    return [
        Hit(photo, score, {name: column[i] for name, column in columns.items()}, i < good)
        for i, (photo, score) in enumerate(scored)
    ]


def divider(matches: Mask) -> int:
    """How many results to call good so that the fewest are on the wrong side."""
    return int(np.concatenate([[0], np.where(matches, 1, -1).cumsum()]).argmax())
