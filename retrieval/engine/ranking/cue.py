"""A cue is one reason to prefer a photo: some words, an example, a colour."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

import numpy as np
from more_itertools import interleave_longest

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.space import Points, Space

# What each component, or other named cause, adds to each photo's score.
Contributions = Mapping[str, Floats]
# An index: about the `count` best allowed ids for a probe, best first.
Nearest = Callable[[Probe, Mask, int], Ints]


class Cue(ABC):
    """Scores are near 0 for an unrelated photo and near 1 for a perfect match."""

    # False for a cue that only says what to avoid.
    attracts = True
    # True if its probe is only a hint, so that many more candidates must be scored at once.
    loosely_probed = False
    # False if it goes by something that the index does not hold, and finds its own candidates.
    is_indexed = True
    # True if, beside a cue that names a subject, it only narrows what that one finds.
    is_condition = False
    # True if it compares photos by the search's weights. Otherwise it goes by its `components`.
    is_weighted = False
    components: Sequence[str] = ()
    # Photos to which it adds something that its probe knows nothing of.
    favoured: Mask | None = None
    # True if its matches are of several sorts, whose scores alone would not keep them together.
    lifts_matches = False

    def study(self, candidates: Points) -> None:  # noqa: B027
        """Look once at the first candidates, before any photo is scored."""

    @abstractmethod
    def contributions(self, photos: Points) -> Contributions: ...

    @abstractmethod
    def probe(self) -> Probe:
        """The nearest thing to this cue that an index can search for."""

    def probe_near(self, leaders: Points) -> Probe:
        """Likewise, for photos that are like these."""
        return self.probe()

    def candidates(self, allowed: Mask, count: int, nearest: Nearest) -> Ints:
        """About the `count` best allowed ids, best first."""
        return nearest(self.probe(), allowed, count)

    def matches(self, photos: Points) -> Mask:
        """Which photos a person would probably accept, who had asked for this alone."""
        return np.ones(len(photos), bool)

    def admits(self, photos: Points) -> Mask:
        """Likewise beside other cues, where it need not be what the photo is mainly of."""
        return self.matches(photos)


class AllOf(Cue):
    """The mean of the cues that attract, less those that repel."""

    def __init__(self, cues: Sequence[Cue], space: Space) -> None:
        self.cues = cues
        self.space = space
        wanted = [cue for cue in cues if cue.attracts]
        self.subjects = [cue for cue in wanted if not cue.is_condition] or wanted
        self.attracts = bool(wanted)
        self.factor = 1 / max(1, len(wanted))

    def study(self, candidates: Points) -> None:
        """A condition is judged among the photos of the subject: red buses, not red roses."""
        for cue in self.subjects:
            cue.study(candidates)
        if conditions := [cue for cue in self.cues if cue not in self.subjects]:
            of_subject = self._of_subject(candidates)
            for cue in conditions:
                cue.study(candidates.take(of_subject) if of_subject.any() else candidates)

    def contributions(self, photos: Points) -> Contributions:
        return combine((self.factor, cue.contributions(photos)) for cue in self.cues)

    def probe(self) -> Probe:
        return sum((cue.probe() for cue in self.cues), Probe.indifferent(self.space)) * self.factor

    def candidates(self, allowed: Mask, count: int, nearest: Nearest) -> Ints:
        """The union of the cues', taken in turn.

        The index is asked once, for the sum of the probes: the best for each alone would miss
        photos that are good at all and best at none.
        """
        lists = [cue.candidates(allowed, count, nearest) for cue in self.cues if not cue.is_indexed]
        if not lists or any(cue.attracts and cue.is_indexed for cue in self.cues):
            lists.append(super().candidates(allowed, count, nearest))
        return in_turn(lists)

    def matches(self, photos: Points) -> Mask:
        """Those that one subject matches in full, and that no cue rules out."""
        others = [cue for cue in self.cues if [cue] != self.subjects]
        return self._of_subject(photos) & admitted(others, photos)

    def _of_subject(self, photos: Points) -> Mask:
        verdicts = [cue.matches(photos) for cue in self.subjects] or [super().matches(photos)]
        return np.asarray(np.any(verdicts, axis=0))


def in_turn(lists: Sequence[Ints]) -> Ints:
    """Their union, the first of each first."""
    if len(lists) == 1:
        return lists[0]
    return np.fromiter(dict.fromkeys(interleave_longest(*lists)), np.int64)


def admitted(cues: Iterable[Cue], photos: Points) -> Mask:
    return reduce(np.logical_and, (cue.admits(photos) for cue in cues), np.ones(len(photos), bool))


def by_component(rows: Floats) -> Contributions:
    return dict(zip(COMPONENTS, rows, strict=True))


def combine(parts: Iterable[tuple[float, Contributions]]) -> Contributions:
    """The sum of the parts, each times its factor."""
    result: dict[str, Floats] = {}
    for factor, part in parts:
        for name, values in part.items():
            result[name] = result.get(name, 0) + factor * values
    return result


def total(contributions: Contributions, count: int) -> Floats:
    return np.asarray(sum(contributions.values(), np.zeros(count)))


def look_up(ids: np.ndarray, known_ids: np.ndarray, values: Floats) -> Floats:
    """The columns of `values` that belong to `ids`; zeros for an id not in `known_ids`."""
    result = np.zeros((*values.shape[:-1], len(ids)), np.float32)
    _, wanted, known = np.intersect1d(ids, known_ids, return_indices=True)
    result[..., wanted] = values[..., known]
    return result
