"""Reading stored signatures."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from django.db import connection

from gallery.batches import batches
from retrieval.engine.arrays import Ints, Mask
from retrieval.engine.signature import Vectors, unpack
from retrieval.models import Signature
from retrieval.store.snapshots import Snapshot


def rows(ids: Iterable[int], *columns: str) -> list[tuple[Any, ...]]:
    """(photo id, *columns) in the order given, less photos that have no signature.

    Plain SQL, since on every search the ORM would take longer than the database does.
    """
    ids, found = [int(photo_id) for photo_id in ids], {}
    names = ", ".join(str(Signature._meta.get_field(column).name) for column in columns)
    with connection.cursor() as cursor:
        for batch in batches(ids):
            wanted = ",".join(map(str, batch))
            cursor.execute(
                f"SELECT photo_id, {names} FROM {Signature._meta.db_table} WHERE "
                f"photo_id IN ({wanted})"
            )
            found.update({row[0]: row for row in cursor.fetchall()})
    return [found[photo_id] for photo_id in ids if photo_id in found]


def vectors(ids: Iterable[int]) -> Vectors:
    return unpack(rows(ids, "layout", "vectors"))


def vector_batches(ids: Iterable[int]) -> Iterator[Vectors]:
    return map(vectors, batches(ids))


def signed(snapshot: Snapshot) -> Mask:
    """The photos that a search can find."""
    return snapshot.mask("signed", Signature.objects.all)


def written_since(revision: int) -> Ints:
    ids = Signature.objects.filter(revision__gt=revision).values_list("photo", flat=True)
    return np.fromiter(ids.iterator(20_000), np.int64)
