"""Candidates from a large library, by faiss beside SQLite or by pgvector inside PostgreSQL."""

import hashlib
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.index.probe import Probe
from retrieval.engine.recipe import Recipe
from retrieval.engine.space import Space
from retrieval.jobs import workers
from retrieval.store import caches, signatures
from retrieval.store.index.interface import Index

# The first candidates are scored exactly, to measure how far off the index's estimates are.
CHECKED = 64
# A little more than the 20 whose overlap with exact ranking is promised.
FIRST_RESULTS = 24
MARGIN = 4.5  # standard deviations


def backend() -> Index:
    return _backend(signatures.recipe())


def sync() -> None:
    """An index is of one recipe, so it is left alone while workers have several."""
    if workers.all_use(signatures.recipe().digest):
        backend().sync()


def nearest(probe: Probe, space: Space, allowed: Mask, count: int, revision: int) -> Ints:
    """Each round of thumbs, and each further page, starts from the same first candidates."""
    asked = (probe.pull, probe.stiffness, space.mean, np.packbits(allowed))
    key = (revision, count, hashlib.sha256(b"".join(each.tobytes() for each in asked)).digest())
    found: Ints | None = caches.CANDIDATES.get(key)
    if found is None:
        caches.CANDIDATES.put(key, found := _search(probe, space, allowed, count))
    return found


@caches.INDEX.keeps
def _backend(recipe: Recipe) -> Index:
    # Imported here, so that a process loads only the one it uses.
    if connection.vendor == "postgresql":
        from retrieval.store.index.postgres import PostgresIndex  # noqa: PLC0415

        return PostgresIndex(recipe)
    from retrieval.store.index.embedded import EmbeddedIndex  # noqa: PLC0415

    return EmbeddedIndex(recipe, Path(settings.DATA_DIR) / "index")


def _search(probe: Probe, space: Space, allowed: Mask, count: int) -> Ints:
    """Right whatever state the index is in: photos that it lacks are read from the database."""
    found = backend().search(probe, space, allowed, count)
    ids = found.ids
    if found.scores is not None:
        # Checking a candidate costs by the values compared, and a broad probe has least need of it.
        is_broad = np.count_nonzero(probe.pull) > space.recipe.size / 2
        affordable = 3 * count if is_broad else len(ids)
        ids = ids[: max(count, min(affordable, _contenders(probe, space, ids, found.scores)))]
        if len(ids) <= count and not len(found.missing):
            return ids
    return _scan(probe, space, np.union1d(ids, found.missing), count)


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


def _scan(probe: Probe, space: Space, ids: Ints, count: int) -> Ints:
    parts = [(part.ids, probe.score(part, space)) for part in signatures.vector_batches(ids)]
    if not parts:
        return ids
    read, scores = map(np.concatenate, zip(*parts, strict=True))
    return np.asarray(read[best_first(scores, count)])
