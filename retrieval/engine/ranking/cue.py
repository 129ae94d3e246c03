"""One part of a question: some words, an example, a colour."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.space import Points

# What each component, or other named cause, adds to each photo's score.
Contributions = Mapping[str, Floats]


class Cue(ABC):
    """Scores are near 0 for an unrelated photo and near 1 for a perfect match."""

    # False for a cue that only says what to avoid.
    attracts = True
    # True if its probe is only a hint, so that many more candidates must be scored at once.
    loosely_probed = False

    def study(self, candidates: Points) -> None:  # noqa: B027
        """Look once at the first candidates, before any photo is scored."""

    @abstractmethod
    def contributions(self, photos: Points) -> Contributions: ...

    @abstractmethod
    def probe(self) -> Probe:
        """The nearest thing to this cue that an index can search for."""

    def shortlist(self, allowed: Mask, count: int) -> Ints | None:
        """Its own best candidates, if no index can find them."""
        return None

    def matches(self, photos: Points) -> Mask:
        """Which photos a person would probably accept."""
        return np.ones(len(photos), bool)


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
