"""Candidates from a large library, by codes that each machine keeps on its own disk."""

import hashlib
import logging
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Min

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.recipe import Recipe
from retrieval.engine.space import Space
from retrieval.jobs import workers
from retrieval.store import caches, signatures
from retrieval.store.index.embedded import EmbeddedIndex, Found

# The first candidates are scored exactly, to measure how far off the index's estimates are.
CHECKED = 64
MOST_CONTENDERS = 4000
# A little more than the 20 whose overlap with exact ranking is promised.
FIRST_RESULTS = 24
MARGIN = 4.5  # standard deviations
# While the index is being built, only the latest photos that it lacks are found by a part alone.
MOST_UNINDEXED = 5000
# The codes know a few parts of each photo, so more candidates are read as the scope grows: this
# many for the square root of its size.
DEPTH_FOR_PARTS = 2
SYNC_SECONDS = 3

logger = logging.getLogger(__name__)


def backend() -> EmbeddedIndex:
    return _backend(signatures.recipe())


def sync() -> None:
    """An index is of one recipe, so it is left alone while workers have several."""
    if workers.all_use(signatures.recipe().digest):
        backend().sync()


def keep_up() -> None:
    """For the thread of a web process, whose machine may have no worker to sync its index."""
    while True:
        try:
            with closing(connection):
                sync()
        except Exception as error:
            logger.warning("The index is behind, and will be tried again: %s", error)
        time.sleep(SYNC_SECONDS)


def nearest(probe: Probe, collection: Collection, allowed: Mask, count: int, revision: int) -> Ints:
    """Each round of thumbs, and each further page, starts from the same first candidates."""
    part = np.empty(0) if probe.part is None else probe.part
    asked = (probe.pull, probe.stiffness, part, collection.space.mean, np.packbits(allowed))
    key = (revision, count, hashlib.sha256(b"".join(each.tobytes() for each in asked)).digest())
    found: Ints | None = caches.CANDIDATES.get(key)
    if found is None:
        depth = count
        if probe.part is not None:
            depth = max(count, round(np.sqrt(np.count_nonzero(allowed)) * DEPTH_FOR_PARTS))
        unchecked = backend().search(probe, collection.space, allowed, depth, MOST_CONTENDERS)
        caches.CANDIDATES.put(key, found := _checked(probe, collection, unchecked, depth)[:count])
    return found


def around(probe: Probe, collection: Collection, allowed: Mask, count: int) -> Ints:
    """As the codes have them, unless the index lacks too many photos."""
    found = backend().search(probe, collection.space, allowed, count, count)
    if len(found.missing) > count:
        return _checked(probe, collection, found, count)
    return np.unique(np.concatenate([found.ids, found.by_parts, found.missing]))


@caches.INDEX.keeps
def _backend(recipe: Recipe) -> EmbeddedIndex:
    # A machine's index may outlive the database that it was made from. This tells them apart.
    created = MigrationRecorder.Migration.objects.aggregate(first=Min("applied"))["first"]
    return EmbeddedIndex(recipe, Path(settings.DATA_DIR) / "index", str(created))


def _checked(probe: Probe, collection: Collection, found: Found, count: int) -> Ints:
    """Right whatever state the index is in: photos that it lacks are read from the database."""
    space = collection.space
    # Checking a candidate costs by the values compared, and a broad probe has least need of it.
    is_broad = np.count_nonzero(probe.pull) > space.recipe.size / 2
    affordable = 3 * count if is_broad else len(found.ids)
    contenders = _contenders(probe, space, found.ids, found.scores)
    ids = found.ids[: max(count, min(affordable, contenders))]
    if len(ids) > count or len(found.missing):
        ids = _scan(probe, collection, np.union1d(ids, found.missing), count, with_parts=False)
    if probe.part is None:
        return ids
    unseen = found.missing[-MOST_UNINDEXED:]
    ids = np.unique(np.concatenate([ids, found.by_parts, unseen]))
    return _scan(probe, collection, ids, count, with_parts=True)


def _contenders(probe: Probe, space: Space, ids: Ints, estimates: Floats) -> int:
    """How many could still be among the first results, given how far off the estimates are.

    Few for a search by example, and thousands for words, whose scores lie close together.
    """
    leaders = signatures.vectors(ids[:CHECKED])
    if len(leaders) < CHECKED:
        return 0
    scores = probe.score(leaders, space)
    errors = scores - estimates[:CHECKED]
    return int(
        (estimates + errors.mean() + MARGIN * errors.std() > np.sort(scores)[-FIRST_RESULTS]).sum()
    )


def _scan(probe: Probe, collection: Collection, ids: Ints, count: int, with_parts: bool) -> Ints:
    read: list[Ints] = [np.empty(0, int)]
    scores: list[Floats] = [np.empty(0)]
    for vectors in signatures.vector_batches(ids):
        read.append(vectors.ids)
        scores.append(probe.score(vectors, collection.space))
        if with_parts:
            scores[-1] += probe.beyond(vectors, collection.parts(vectors.ids))
    return np.asarray(np.concatenate(read)[best_first(np.concatenate(scores), count)])
