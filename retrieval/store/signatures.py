"""Reading photos' signatures."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from django.db import connection

from gallery.batches import batches, inline
from retrieval.engine import signature as engine
from retrieval.engine.arrays import Ints
from retrieval.engine.recipe import Recipe, recipe_of
from retrieval.engine.signature import Vectors, unpack
from retrieval.models import Signature
from retrieval.store import model_cache

COLUMNS = [column.name for column in fields(engine.Signature)]


def recipe() -> Recipe:
    """By which this process makes and reads them."""
    return recipe_of(model_cache.profile())


def rows(ids: Iterable[int], *columns: str) -> list[tuple[Any, ...]]:
    """(photo id, *columns) in the order given, less photos that have no signature.

    Plain SQL, since on every search the ORM would take longer than the database does.
    """
    ids = [int(photo_id) for photo_id in ids]
    names = ", ".join(str(Signature._meta.get_field(column).name) for column in columns)
    found: dict[int, tuple[Any, ...]] = {}
    with connection.cursor() as cursor:
        for batch in batches(ids):
            wanted = f"photo_id IN ({inline(batch).sql})"
            cursor.execute(
                f"SELECT photo_id, {names} FROM {Signature._meta.db_table} WHERE {wanted}"
            )
            found.update({row[0]: row for row in cursor.fetchall()})
    return [found[photo_id] for photo_id in ids if photo_id in found]


def vectors(ids: Iterable[int]) -> Vectors:
    return unpack(recipe(), rows(ids, "recipe", "vectors"))


def whole(ids: Iterable[int]) -> dict[int, engine.Signature]:
    return {row[0]: engine.Signature(*row[1:]) for row in rows(ids, *COLUMNS)}


def vectors_in(signatures: Mapping[int, engine.Signature]) -> Vectors:
    return unpack(recipe(), [(pk, each.recipe, each.vectors) for pk, each in signatures.items()])


def vector_batches(ids: Iterable[int]) -> Iterator[Vectors]:
    return map(vectors, batches(ids))


def written_since(revision: int) -> Ints:
    ids = Signature.objects.filter(revision__gt=revision).values_list("photo", flat=True)
    return np.fromiter(ids.iterator(20_000), np.int64)
