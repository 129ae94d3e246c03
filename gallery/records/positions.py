"""An order that a person has made: rows with a `photo` and a `position`."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import F, Max, QuerySet

from gallery.batches import among


def after_last(rows: QuerySet[Any]) -> int:
    return int(rows.aggregate(last=Max("position", default=0))["last"]) + 1


def move(rows: QuerySet[Any], photo_ids: Sequence[int], before: int | None = None) -> None:
    """Those photos, in that order, to just before another, or else to the end."""
    start = rows.filter(photo=before).values_list("position", flat=True).first() if before else None
    if start is None:
        start = after_last(rows)
    rows.filter(position__gte=start).update(position=F("position") + len(photo_ids))
    row_of = dict(among(rows.values_list("photo", "pk"), photo_ids, "photo"))
    number(rows, [row_of[photo] for photo in photo_ids if photo in row_of], start)


def number(rows: QuerySet[Any], row_ids: Sequence[int], start: int = 1) -> None:
    """`bulk_update` would take minutes over a large album."""
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {rows.model._meta.db_table} SET position = %s WHERE id = %s",
            list(enumerate(row_ids, start)),
        )
