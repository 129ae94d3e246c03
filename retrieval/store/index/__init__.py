"""Candidates from a large library, by faiss beside SQLite or by pgvector inside PostgreSQL."""

from functools import cache
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connection

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.components import SIZE
from retrieval.engine.index.probe import Probe
from retrieval.engine.space import Space
from retrieval.store import signatures
from retrieval.store.index.interface import Index

CHECKED, FIRST_RESULTS = 64, 24
MARGIN = 4.5  # standard deviations


@cache
def backend() -> Index:
    # Imported here, so that a process loads only the one it uses.
    if connection.vendor == "postgresql":
        from retrieval.store.index.postgres import PostgresIndex  # noqa: PLC0415

        return PostgresIndex()
    from retrieval.store.index.embedded import EmbeddedIndex  # noqa: PLC0415

    return EmbeddedIndex(Path(settings.DATA_DIR) / "index")


def nearest(probe: Probe, space: Space, allowed: Mask, count: int) -> Ints:
    """Right whatever state the index is in: photos that it lacks are read from the database."""
    found = backend().search(probe, space, allowed, count)
    ids = found.ids
    if found.scores is not None:
        # Checking a candidate costs by the values compared, and a broad probe has least need of it.
        affordable = 3 * count if np.count_nonzero(probe.pull) > SIZE / 2 else len(ids)
        ids = ids[: max(count, min(affordable, _contenders(probe, space, ids, found.scores)))]
        if len(ids) <= count and not len(found.missing):
            return ids
    return scan(probe, space, np.union1d(ids, found.missing), count)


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


def scan(probe: Probe, space: Space, ids: Ints, count: int) -> Ints:
    parts = [(part.ids, probe.score(part, space)) for part in signatures.vector_batches(ids)]
    if not parts:
        return ids
    read, scores = map(np.concatenate, zip(*parts, strict=True))
    return np.asarray(read[best_first(scores, count)])
