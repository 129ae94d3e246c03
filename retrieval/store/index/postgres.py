"""The index inside PostgreSQL: one pgvector HNSW graph per component.

pgvector cannot index a weighted sum, so each component that matters gives its best candidates and
the caller orders their union. The tables are made here, not by a migration, since they follow the
list of components and hold nothing that cannot be made again.
"""

import hashlib
from contextlib import suppress

import numpy as np
from django.db import ProgrammingError, connection, transaction

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking import ranker
from retrieval.engine.recipe import Recipe
from retrieval.engine.space import Space, typical_space
from retrieval.jobs import leases
from retrieval.models import Signature
from retrieval.store import masks, signatures
from retrieval.store.index.interface import Found
from retrieval.store.snapshots import Snapshot

SCHEMA = "shortlist"
WRITER_LOCK = 0xCB1
# A component is asked if it pulls at least this share as hard as the strongest.
LEAST_PULL = 0.2
# Past these, a graph finds too few of what is wanted, and the allowed rows are all compared.
MOST_FROM_GRAPH = 1000
LEAST_ALLOWED_SHARE = 0.05
MOST_COMPARED = 20_000


class PostgresIndex:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.table = f"{SCHEMA}.points_{hashlib.sha256(recipe.text.encode()).hexdigest()[:8]}"

    def search(self, probe: Probe, space: Space, allowed: Mask, count: int) -> Found:
        probe, wanted = (
            probe.moved(space, typical_space(self.recipe)),
            int(np.count_nonzero(allowed)),
        )
        with suppress(ProgrammingError), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SELECT revision FROM {self.table}_state")
            (revision,) = cursor.fetchone()
            ids = np.empty(0, int)
            if (
                wanted > max(MOST_COMPARED, LEAST_ALLOWED_SHARE * len(allowed))
                and count <= MOST_FROM_GRAPH
            ):
                ids = self._from_graphs(probe, allowed, count)
            if len(ids) < min(count, wanted):
                ids = self._compared(probe, np.flatnonzero(allowed), 2 * count)
            newer = signatures.written_since(revision)
            newer = newer[newer < len(allowed)]
            return Found(ids, None, newer[allowed[newer]])
        return Found(np.empty(0, int), None, np.flatnonzero(allowed))

    def sync(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [WRITER_LOCK])
            if cursor.fetchone()[0]:
                try:
                    self._sync()
                finally:
                    cursor.execute("SELECT pg_advisory_unlock(%s)", [WRITER_LOCK])

    def clear(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")

    def size(self) -> int:
        with suppress(ProgrammingError), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SELECT count(*) FROM {self.table}")
            return int(cursor.fetchone()[0])
        return 0

    def _from_graphs(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        pulls = {
            name: np.linalg.norm(probe.pull[span]) for name, span in self.recipe.slices.items()
        }
        bits = np.packbits(allowed, bitorder="little").tobytes()
        found: set[int] = set()
        with connection.cursor() as cursor:
            cursor.execute(
                "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_seqscan = off"
            )
            cursor.execute(f"SET LOCAL hnsw.ef_search = {min(2 * count, MOST_FROM_GRAPH)}")
            for (name, component), stiffness in zip(
                COMPONENTS.items(), probe.stiffness, strict=True
            ):
                if pulls[name] > LEAST_PULL * max(pulls.values()):
                    goal = probe.pull[self.recipe.slices[name]] / (
                        pulls[name] if component.learnt else max(stiffness, pulls[name] / 4)
                    )
                    cursor.execute(
                        f"SELECT photo_id FROM {self.table} WHERE CASE WHEN photo_id < "
                        "%s THEN get_bit(%s, photo_id) = 1 END"
                        f" ORDER BY {name} {'<#>' if component.learnt else '<->'} "
                        "%s::halfvec LIMIT %s",
                        [len(allowed), bits, _literal(goal), 2 * count],
                    )
                    found.update(photo_id for (photo_id,) in cursor.fetchall())
        return np.fromiter(found, np.int64)

    def _compared(self, probe: Probe, ids: Ints, count: int) -> Ints:
        terms, values = ["0::float"], []
        for (name, component), stiffness in zip(COMPONENTS.items(), probe.stiffness, strict=True):
            if length := float(np.linalg.norm(probe.pull[self.recipe.slices[name]])):
                terms.append(f"{length} * ({name} <#> %s::halfvec)")
                values.append(_literal(probe.pull[self.recipe.slices[name]] / length))
            if stiffness and not component.learnt:
                terms.append(f"{float(stiffness) / 2} * l2_norm({name}) ^ 2")
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT photo_id FROM {self.table} WHERE photo_id = ANY(%s::bigint[]) "
                f"ORDER BY {' + '.join(terms)}, photo_id DESC LIMIT %s",
                [f"{{{','.join(map(str, ids.tolist()))}}}", *values, count],
            )
            return np.array([photo_id for (photo_id,) in cursor.fetchall()], int)

    def _sync(self) -> None:
        snapshot = Snapshot()
        with connection.cursor() as cursor:
            cursor.execute("SELECT to_regclass(%s)", [self.table])
            if cursor.fetchone()[0] is None:
                if np.count_nonzero(masks.signed(snapshot)) <= ranker.EXACT_LIMIT * 0.8:
                    return
                self._create()
            cursor.execute(f"SELECT revision FROM {self.table}_state")
            (revision,) = cursor.fetchone()
            if revision != snapshot.clock.revision:
                for vectors in signatures.vector_batches(signatures.written_since(revision)):
                    if leases.stopping.is_set():
                        return
                    self._insert(vectors.ids, typical_space(self.recipe).place(vectors).values)
                cursor.execute(
                    f"UPDATE {self.table}_state SET revision = %s", [snapshot.clock.revision]
                )
            # After the first load, since building a graph at once is far quicker than growing it.
            cursor.execute(
                "SELECT count(*) FROM pg_indexes WHERE schemaname = %s AND "
                "indexname LIKE 'graph%%'",
                [SCHEMA],
            )
            if cursor.fetchone()[0] < len(COMPONENTS):
                for name, component in COMPONENTS.items():
                    operators = "halfvec_ip_ops" if component.learnt else "halfvec_l2_ops"
                    cursor.execute(
                        f"CREATE INDEX IF NOT EXISTS graph_{name} ON {self.table} USING "
                        f"hnsw ({name} {operators})"
                    )

    def _create(self) -> None:
        columns = ", ".join(
            f"{name} halfvec({size})"
            for name, size in zip(COMPONENTS, self.recipe.sizes, strict=True)
        )
        with transaction.atomic(), connection.cursor() as cursor:
            self.clear()
            cursor.execute(
                f"CREATE EXTENSION IF NOT EXISTS vector; CREATE SCHEMA {SCHEMA};"
                f"CREATE TABLE {self.table}_state AS SELECT -1::bigint AS revision;"
                # Whole rows stay in their page, or each comparison would read a second one.
                f"CREATE TABLE {self.table} (photo_id bigint PRIMARY KEY REFERENCES "
                f"{Signature._meta.db_table} ON DELETE CASCADE, {columns})"
                " WITH (toast_tuple_target = 8160)"
            )

    def _insert(self, ids: Ints, values: Floats) -> None:
        """A new signature replaces its row, and the cascade then takes the old point with it."""
        places = ", ".join(["%s::halfvec"] * len(self.recipe.slices))
        rows = [
            [*(_literal(row[span]) for span in self.recipe.slices.values()), photo_id]
            for photo_id, row in zip(ids.tolist(), values, strict=True)
        ]
        with connection.cursor() as cursor:
            cursor.executemany(
                f"INSERT INTO {self.table} SELECT photo_id, {places}"
                f" FROM {Signature._meta.db_table} WHERE photo_id = %s"
                " FOR KEY SHARE ON CONFLICT DO NOTHING",
                rows,
            )


def _literal(vector: Floats) -> str:
    return ("[" + "%.4g," * len(vector))[:-1] % tuple(vector.tolist()) + "]"
