"""Finds passages by their terms, with SQLite's FTS5 or PostgreSQL's text search.

Terms come from `gallery.terms`, and hold no character that either takes for syntax.
"""

from collections.abc import Sequence
from typing import Protocol

from django.db import connection
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from gallery import terms
from gallery.models import Passage

# A passage must have one term of each group.
Wanted = Sequence[Sequence[str]]
# Bounds the work of listing terms by a beginning that very many have.
MOST_LISTED = 5000


class _Index(Protocol):
    def matching(self, wanted: Wanted) -> QuerySet[Passage]: ...

    def starting_with(self, prefix: str) -> list[str]: ...

    def compact(self) -> None:
        """Drops what is left of deleted passages."""


class _Sqlite:
    def matching(self, wanted: Wanted) -> QuerySet[Passage]:
        query = " AND ".join('("{}")'.format('" OR "'.join(group)) for group in wanted)
        found = RawSQL("SELECT rowid FROM passage_index WHERE passage_index MATCH %s", [query])
        return Passage.objects.filter(pk__in=found)

    def starting_with(self, prefix: str) -> list[str]:
        return _column(
            "SELECT term FROM passage_terms WHERE term >= %s AND term < %s LIMIT %s",
            [prefix, prefix + chr(0x10FFFF), MOST_LISTED],
        )

    def compact(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO passage_index (passage_index) VALUES ('optimize')")


class _Postgres:
    MATCHES = "array_to_tsvector(string_to_array(terms, ' ')) @@ %s::tsquery"

    def matching(self, wanted: Wanted) -> QuerySet[Passage]:
        query = " & ".join("('{}')".format("' | '".join(group)) for group in wanted)
        return Passage.objects.filter(RawSQL(self.MATCHES, [query], BooleanField()))

    def starting_with(self, prefix: str) -> list[str]:
        # Materialised, since with a limit in sight the planner would rather scan the table.
        return _column(
            f"WITH found AS MATERIALIZED (SELECT terms FROM gallery_passage WHERE {self.MATCHES}) "
            "SELECT DISTINCT term FROM (SELECT terms FROM found LIMIT %s) passages, "
            "unnest(string_to_array(terms, ' ')) term WHERE starts_with(term, %s)",
            [f"'{prefix}':*", MOST_LISTED, prefix],
        )

    def compact(self) -> None:
        """Its own vacuum does that."""


def backend() -> _Index:
    return _Sqlite() if connection.vendor == "sqlite" else _Postgres()


def matching(wanted: Wanted) -> QuerySet[Passage]:
    return backend().matching(wanted) if wanted and all(wanted) else Passage.objects.none()


def naming(text: str) -> QuerySet[Passage]:
    """File names, titles, captions, tags and people that have every word of `text`."""
    found = matching([terms.forms(term) for term in terms.asked(text)])
    return found.exclude(kind__in=[Passage.Kind.FOLDER, Passage.Kind.PICTURE])


def _column(sql: str, parameters: list[str | int]) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return [value for (value,) in cursor.fetchall()]
