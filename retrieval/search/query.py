"""What a search asks: some clauses, and how to rank and list what they find."""

import re
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from django.contrib.auth.models import User

from retrieval.search.clause import Clause
from retrieval.search.clauses import CLAUSES
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import QUOTATION

C = TypeVar("C", bound=Clause)

QUOTED = re.compile(r'(?<!\S)["“]([^"”]+)["”]')


@dataclass(frozen=True)
class Ranking:
    """What can be changed while a search goes on."""

    weights: dict[str, float] = field(default_factory=dict)
    strategy: str = "default"
    sort: str = "relevance"
    cutoff: bool = False
    limit: int = 50

    def as_json(self) -> dict[str, Any]:
        usual = vars(Ranking())
        return {name: value for name, value in vars(self).items() if value != usual[name]}


class Query:
    """Made from the fields of its clauses and its ranking, as `as_json` gives them."""

    def __init__(self, **values: Any) -> None:
        given = (kind(**own) for kind in CLAUSES if (own := _take(kind, values)))
        self.clauses = [clause for clause in given if clause]
        self.ranking = Ranking(**_take(Ranking, values))
        # From a release that had a clause which this one lacks.
        self.unknown = values

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> "Query":
        """Checks that the user may see all it names, and keeps an uploaded image or a box."""
        rest = dict(given)
        values: dict[str, Any] = {}
        for kind in reversed(CLAUSES):
            if own := {name: rest.pop(name) for name in kind.api_fields if name in rest}:
                values |= kind.from_api(user, own).as_json()
        return cls(**values, **rest)

    def get(self, kind: type[C]) -> C:
        """An empty one, if the query has none."""
        return next((each for each in self.clauses if isinstance(each, kind)), None) or kind()

    def changed(self, **values: Any) -> "Query":
        return Query(**self.as_json() | values)

    def as_json(self) -> dict[str, Any]:
        """As a search keeps it: only what differs from an empty query."""
        own = [clause.as_json() for clause in self.clauses]
        return _merged([*own, self.ranking.as_json(), self.unknown])

    def as_api(self) -> dict[str, Any]:
        own = [clause.as_api() for clause in self.clauses]
        return _merged([*own, self.ranking.as_json(), self.unknown])

    def as_typed(self) -> str:
        return " ".join(filter(None, (clause.as_typed() for clause in self.clauses)))

    def as_said(self) -> str:
        return " ".join(filter(None, (clause.as_said() for clause in self.clauses)))

    def understood(self, user: User) -> list[dict[str, str]]:
        return [
            {"kind": kind, "label": label}
            for clause in self.clauses
            for kind, label in clause.understood(user)
        ]

    def without(self, clause: Clause) -> "Query":
        return Query(**{k: v for k, v in self.as_json().items() if k not in clause.as_json()})

    def extends(self, earlier: "Query") -> bool:
        """Whether it still asks for all that `earlier` did, so that those thumbs still hold."""
        return all(self.get(type(clause)).extends(clause) for clause in earlier.clauses)

    def __str__(self) -> str:
        phrases = (phrase for clause in self.clauses for phrase in clause.summary())
        return ", ".join(filter(None, [*phrases, *self.unknown])) or "All photos"


def read_form(typed: str, parsing: Parsing) -> None:
    """Turns what was `typed` in the search box, and the dialog's controls, into API fields."""
    parsing.quotations = QUOTED.findall(typed := typed.replace(QUOTATION, " "))
    typed = QUOTED.sub(QUOTATION, typed)
    for kind in reversed(CLAUSES):
        rest = kind.recognise(typed, parsing)
        parsing.has_understood |= rest != typed
        typed = rest


def _take(kind: type[Clause | Ranking], values: dict[str, Any]) -> dict[str, Any]:
    """Removes the fields of `kind` from `values`, and returns them."""
    return {each.name: values.pop(each.name) for each in fields(kind) if each.name in values}


def _merged(parts: list[dict[str, Any]]) -> dict[str, Any]:
    return {name: value for part in parts for name, value in part.items()}
