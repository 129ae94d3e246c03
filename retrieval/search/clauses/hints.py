"""Doubtful readings, such as Nice for the “nice” in “nice horses”. They rank, and hide nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework import serializers

from gallery import access, terms
from gallery.limits import NAME_LENGTH
from gallery.models import Category
from gallery.places.spelling import fold
from retrieval import limits
from retrieval.engine.arrays import Mask
from retrieval.search import periods
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Hint, Mark, Reason, Terms
from retrieval.search.parsing import Parsing
from retrieval.search.wording import BY_THE_WAY

CHIPS = {
    "place": "taken in {}",
    "date": "from {}",
    "person": "with {}",
    "tag": "tagged {}",
    "camera": "taken with {}",
    "album": "in {}",
    "category": "in the category {}",
}
# An album called "Beach" holds more than beaches, and a tag or person also counts as text.
WORTH = {"place": 1.0, "date": 1.0, "camera": 1.0, "category": 1.0}
FORMAT = r"\A(?:(?:place|date|person|tag|camera):.+|(?:album|category):[0-9]{1,15})\Z"


@dataclass(frozen=True)
class Hints(Clause):
    hints: Sequence[str] = ()

    api_fields = {
        "hints": serializers.ListField(
            child=serializers.RegexField(FORMAT, max_length=2 * NAME_LENGTH),
            max_length=limits.CONDITIONS,
            required=False,
            help_text="What words of `text` may name, such as `place:Nice` or `album:7`. "
            "Those photos rank higher.",
        )
    }
    template = "search/clauses/hints.html"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        """Other clauses have given them. Those whose words have been edited away go."""
        if given := parsing.form.getlist("hints")[-limits.CONDITIONS :]:
            asked = set(terms.asked(parsing.form.get("text", "")))
            named = cls(given)._named(parsing.user)
            parsing.form.setlist("hints", [hint for hint, _, name in named if _terms(name) & asked])
        return typed

    def chips(self, user: User) -> list[Chip]:
        return [
            Chip(f"First: {CHIPS[kind].format(name)}", "hints", hint)
            for hint, kind, name in self._named(user)
        ]

    def summary(self) -> list[str]:
        return []

    def understood(self, user: User) -> list[tuple[str, str]]:
        return [(kind, name) for _, kind, name in self._named(user)]

    def resolve(self, draft: Draft) -> Terms:
        found = [
            (kind, name, _members(draft, kind, hint.partition(":")[2]))
            for hint, kind, name in self._named(draft.user)
        ]

        def marks(ids: list[int]) -> dict[int, Mark]:
            reasons = [(Reason(kind.title(), name), mask) for kind, name, mask in found]
            return {pk: Mark(reasons=tuple(r for r, mask in reasons if mask[pk])) for pk in ids}

        hints = [
            Hint(_terms(name), mask, WORTH.get(kind, BY_THE_WAY)) for kind, name, mask in found
        ]
        return Terms(hints=hints, marks=marks)

    def _named(self, user: User) -> Iterator[tuple[str, str, str]]:
        """Each with its kind and name, less albums and categories that are gone."""
        for hint in self.hints:
            kind, _, name = hint.partition(":")
            if kind in {"album", "category"} and re.match(FORMAT, hint):
                rows = access.albums(user) if kind == "album" else Category.objects
                name = rows.filter(pk=int(name)).values_list("name", flat=True).first() or ""
            if name and kind in CHIPS:
                yield hint, kind, name


def _terms(name: str) -> set[str]:
    return {form for term in terms.held(name) for form in terms.forms(term)}


def _members(draft: Draft, kind: str, value: str) -> Mask:
    if kind == "album":
        return draft.snapshot.in_albums([int(value)])
    if kind == "date":
        period = periods.read(value, timezone.now().date())
        return draft.lexicon.taken_in(period) if period else draft.nothing()
    if kind == "category":
        category = Category.objects.filter(pk=int(value)).first()
        return draft.lexicon.in_category(category) if category else draft.nothing()
    if kind == "place":
        return draft.lexicon.taken_at(value)
    names = draft.lexicon.facet(kind).names
    codes = names.exactly if kind == "tag" else names.containing
    return draft.lexicon.photos_with(kind, codes(fold(value)))
