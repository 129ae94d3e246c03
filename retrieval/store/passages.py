"""What the text index holds of one word: the passages with it, and spellings near it."""

from enum import IntEnum

import numpy as np
from rapidfuzz.distance import OSA

from gallery import terms, text_index
from retrieval.engine.arrays import Ints
from retrieval.store import caches

Wanted = tuple[tuple[str, ...], ...]

# A shorter term is a part of too many others, or one letter away from them.
SHORTEST_PART = 4
SHORTEST_MISSPELT = 5
SHORTEST_MISREAD = 7
# The fewest letters by which terms are listed.
SHORTEST_END = 3
MOST_NEAR = 50


class Column(IntEnum):
    PASSAGE = 0
    PHOTO = 1
    KIND = 2


@caches.PASSAGES.keeps
def matching(wanted: Wanted, _revision: int) -> Ints:
    """A row of `Column`s for each, in everyone's photos."""
    rows = text_index.matching(wanted).values_list("pk", "photo", "kind")
    return np.fromiter(rows.iterator(20_000), np.dtype((np.int64, len(Column))))


def near(term: str) -> tuple[list[str], list[str], list[str]]:
    """The index's terms that begin or end with this one, those one slip away, and some at two."""
    if len(term) < SHORTEST_PART:
        return [], [], []
    # A slip, or two letters swapped, leaves one end whole.
    end = max(SHORTEST_END, (len(term) - 1) // 2) if len(term) >= SHORTEST_MISSPELT else len(term)
    index = text_index.backend()
    listed = index.starting_with(term[:end]) + index.starting_with(terms.backwards(term[-end:]))
    others = sorted(set(map(terms.forwards, listed)) - set(terms.forms(term)), key=len)
    longer = [each for each in others if term in each]
    slips = {each: OSA.distance(term, each, score_cutoff=2) for each in others if term not in each}
    one, two = (
        [each for each in slips if slips[each] == count and len(term) >= shortest]
        for count, shortest in ((1, SHORTEST_MISSPELT), (2, SHORTEST_MISREAD))
    )
    return longer[:MOST_NEAR], one[:MOST_NEAR], two[:MOST_NEAR]
