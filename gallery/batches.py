"""Reading and writing many rows. Some SQLite builds allow only 999 variables in a statement."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL
from more_itertools import chunked

SIZE = 900
T = TypeVar("T")
M = TypeVar("M", bound=Model)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    return chunked(items, SIZE)


def inline(ids: Iterable[int]) -> RawSQL:
    """For `__in` on a hot path. The ORM spends far longer on each listed id than the database."""
    return RawSQL(",".join(map(str, map(int, ids))) or "NULL", [])


def among(rows: QuerySet[Any, T], values: Iterable[object], field: str = "pk") -> list[T]:
    """The rows whose `field` is one of any number of `values`."""
    return [row for batch in batches(values) for row in rows.filter(**{f"{field}__in": batch})]


def in_order(model: type[M], ids: Iterable[int]) -> Iterator[M]:
    """The rows with these ids, less any that are gone."""
    for batch in batches(ids):
        rows = model._default_manager.in_bulk(batch)
        yield from (rows[pk] for pk in batch if pk in rows)


def insert(model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Rows of values that the database takes as they are. `bulk_create` is ten times slower."""
    columns = {field.name: field.column for field in model._meta.concrete_fields}
    names = ", ".join(connection.ops.quote_name(str(columns[name])) for name in fields)
    places = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({places})", rows)
