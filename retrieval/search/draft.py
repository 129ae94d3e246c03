"""What a clause adds to a plan, and the plan as it stands while clauses add to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import QuerySet

from gallery.models import Photo
from gallery.models.photos import MEGAPIXELS
from retrieval.analysis import steps
from retrieval.analysis.stage import StageKind
from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import Box
from retrieval.engine.ranking import ranker
from retrieval.engine.ranking.best_part import BestPart
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.memory import shuffled
from retrieval.engine.ranking.plan import Band
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.space import Points
from retrieval.search.lexicon import Lexicon
from retrieval.search.scope import Scope
from retrieval.store.snapshots import Snapshot

# How many of a set's photos stand for it.
REPRESENTATIVES = 20


@dataclass(frozen=True)
class Reason:
    """Something that is known of a result, and was asked for."""

    label: str
    text: str


@dataclass(frozen=True)
class Mark:
    """What a result shows of why it is there."""

    category: str = ""  # "confirmed" or "predicted"
    outline: str = ""  # an SVG path, in the box of a region map
    where: Box | None = None
    reasons: tuple[Reason, ...] = ()

    def __or__(self, other: "Mark") -> "Mark":
        return Mark(
            self.category or other.category,
            other.outline + self.outline,
            self.where or other.where,
            tuple(dict.fromkeys(self.reasons + other.reasons)),
        )


@dataclass(frozen=True)
class Hint:
    """Photos that some of a search's words may name, as "nice" may those taken in Nice."""

    terms: set[str]
    members: Mask
    worth: float  # as a share of a word in a caption


@dataclass(frozen=True)
class Terms:
    """What one clause comes to, for one user, now."""

    mask: Mask | None = None  # Photos outside it are ruled out.
    # Likewise, unless some cue or thumb up leads the search. A clause that cannot do its work
    # gives this, or a list of every photo would pass for an answer.
    mask_if_alone: Mask | None = None
    cues: Sequence[Cue] = ()
    # True if its cues only order what its mask has chosen, so that all of that matches.
    only_orders: bool = False
    bands: Sequence[Band] = ()
    hints: Sequence[Hint] = ()
    examples: Points | None = None
    notices: Sequence[str] = ()
    # For the photo ids of one page.
    marks: Callable[[list[int]], Mapping[int, Mark]] = field(default=lambda _: {})
    # New values for those of its fields that name something the user can no longer see.
    visible: Mapping[str, Any] = field(default_factory=dict)


class Draft:
    """Clauses read this. Only `planning` changes it."""

    def __init__(
        self,
        user: User,
        snapshot: Snapshot,
        scope: Scope,
        weights: Mapping[str, float],
        thumbs: Mapping[int, bool],
    ) -> None:
        self.user = user
        self.snapshot = snapshot
        self.scope = scope
        self.lexicon = Lexicon(snapshot, user)
        self.weights = weights
        self.thumbs = thumbs
        self.allowed = scope.members.copy()
        self.examples = scope.sample.take(slice(0))
        self.terms: list[Terms] = []

    def add(self, terms: Terms) -> None:
        self.terms.append(terms)
        if terms.mask is not None:
            self.allowed &= terms.mask
        if terms.examples is not None:
            self.examples = Points.join(self.examples, terms.examples)

    @property
    def is_led(self) -> bool:
        """Whether an earlier clause has said what to put first."""
        return any(cue.attracts for terms in self.terms for cue in terms.cues)

    def pins(self, examples: Points | None = None) -> Pins:
        """A component that an example or the whole scope lacks gets no share."""
        given = self.examples if examples is None else examples
        usable = np.asarray(given.vectors.present.all(axis=0))
        if len(self.scope.sample):
            usable &= self.scope.sample.vectors.present.any(axis=0)
        return Pins.of(self.weights, usable if usable.any() else ~usable)

    def nothing(self) -> Mask:
        return self.snapshot.of([])

    def photos_where(self, **lookups: object) -> Mask:
        """Those that Django's `lookups` find, less any that are None. An index should serve."""
        given = {name: value for name, value in lookups.items() if value is not None}
        return self.snapshot.mask(("photos", repr(given)), partial(_photos, given), "pk")

    def awaiting(self, stage: StageKind) -> list[str]:
        """A notice, if photos in scope still lack the stage's `Finding`."""
        if not (
            count := np.count_nonzero(self.scope.members & steps.lacking(stage, self.snapshot))
        ):
            return []
        photos = "1 photo is" if count == 1 else f"{count:,} photos are"
        return [f"{stage.label}: {photos} still being analysed, so these results may change."]

    def probe_for(self, members: Mask, strengths: Callable[[Ints], Floats] | None = None) -> Probe:
        """Where an index should look for more of `members`. A small set needs no index."""
        ids = np.flatnonzero(members & self.scope.members)
        if len(ids) <= ranker.EXACT_LIMIT:
            return Probe.indifferent(self.scope.space)
        ids = ids[shuffled(ids, 10 * REPRESENTATIVES)]
        chosen = (
            best_first(strengths(ids), REPRESENTATIVES) if strengths else slice(REPRESENTATIVES)
        )
        typical = self.scope.points(ids[chosen])
        evenly = np.full(len(typical), 1 / REPRESENTATIVES)
        return Probe.towards(typical, np.outer(self.pins().shares(), evenly))


def part_marks(best_part: BestPart, photo_ids: list[int]) -> dict[int, Mark]:
    cells = best_part.cells(np.array(photo_ids, int))
    return {photo: Mark(where=Box.around(inside)) for photo, inside in cells.items()}


def _photos(lookups: dict[str, object]) -> QuerySet[Photo]:
    return Photo.objects.alias(megapixels=MEGAPIXELS).filter(**lookups)
