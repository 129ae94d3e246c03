"""Candidates for what thumbs have taught, of which any one probe is only a rough picture."""

import numpy as np

from retrieval.engine.arrays import Ints, Mask, best_first
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.ranking.cue import Cue, total
from retrieval.engine.space import Points

# As many as a first page has.
LEADERS = 20
MOST_ROUNDS = 8


def seek(cue: Cue, collection: Collection, allowed: Mask, start: Ints, count: int) -> Points:
    """Best first. The index is asked again, around the leaders so far, until they stay the same.

    `start` are the query's own first candidates, which thumbs often only reorder.
    """
    unseen = allowed.copy()
    ids = np.union1d(start[allowed[start]], collection.around(cue.probe(), allowed, count))
    found, scores = collection.points(ids[:0]), np.empty(0)
    for _ in range(MOST_ROUNDS):
        unseen[ids] = False
        more, known = collection.points(ids), len(found)
        found = Points.join(found, more)
        scores = np.append(scores, total(cue.contributions(more), len(more)))
        leaders = best_first(scores, LEADERS)
        if not ((leaders >= known).any() and unseen.any()):
            break
        ids = collection.around(cue.probe_near(found.take(leaders)), unseen, count)
    return found.take(best_first(scores, len(scores)))
