"""Some SQLite builds allow only 999 variables in a statement."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from more_itertools import chunked

SIZE = 900
T = TypeVar("T")
M = TypeVar("M", bound=Model)


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    return chunked(items, SIZE)


def among(rows: QuerySet[Any, T], values: Iterable[object], field: str = "pk") -> list[T]:
    """The rows whose `field` is one of any number of `values`."""
    return [row for batch in batches(values) for row in rows.filter(**{f"{field}__in": batch})]


def in_order(model: type[M], ids: Iterable[int]) -> Iterator[M]:
    """The rows with these ids, less any that are gone."""
    for batch in batches(ids):
        rows = model._default_manager.in_bulk(batch)
        yield from (rows[pk] for pk in batch if pk in rows)
