"""Some SQLite builds allow only 999 variables in a statement."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from django.db.models import QuerySet
from more_itertools import chunked

SIZE = 900
T = TypeVar("T")


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    return chunked(items, SIZE)


def among(rows: QuerySet[Any, T], values: Iterable[object], field: str = "pk") -> list[T]:
    """The rows whose `field` is one of any number of `values`."""
    return [row for batch in batches(values) for row in rows.filter(**{f"{field}__in": batch})]
