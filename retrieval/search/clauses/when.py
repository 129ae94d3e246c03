"""When a photo was taken, in words: “July 2019”, “last summer”, “before 2015”."""

from dataclasses import dataclass
from typing import Any, Self

from django.contrib.auth.models import User
from django.utils import timezone

from gallery.batches import among
from gallery.limits import NAME_LENGTH
from gallery.models import Description
from gallery.places.spelling import fold
from retrieval.search import fields, periods
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Reason, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS
from retrieval.search.wording import Kind, named


@dataclass(frozen=True)
class When(Clause):
    when: str = ""  # a period's label, so that "last summer" stays the summer that was meant

    api_fields = {
        "when": fields.text(
            NAME_LENGTH, label="When", help_text="Such as `July 2019` or `before 2015`."
        )
    }
    kind = "date"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        sentence = " ".join(typed.split())
        for found in periods.find(sentence, timezone.now().date(), parsing.language):
            if not (found.is_plain or _may_be_meant(parsing.lexicon, found, sentence)):
                continue
            rest = sentence[found.end :].lstrip(",.")
            # As in "1967 Mustang", or "june bug".
            is_adjective = rest == sentence[found.end :] and _next_word(rest) not in FUNCTION_WORDS
            if found.is_plain or not is_adjective:
                parsing.form["when"] = found.period.label
                return f"{sentence[: found.start]} {rest}"
            parsing.hint("date", found.period.label)
        return typed

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        period = periods.read(given["when"], timezone.now().date())
        if given["when"] and not period:
            raise fields.refusal("when", "Write it as July 2019, last summer, or 2010 to 2014.")
        return cls(period.label if period else "")

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe("when"), "when", words=self.when)]

    def summary(self) -> list[str]:
        return [self.when]

    def resolve(self, draft: Draft) -> Terms:
        if not (period := periods.read(self.when, timezone.now().date())):
            return Terms(mask=draft.nothing())
        # A scan called "Christmas 1975" is dated when it was scanned, if at all. In the name of
        # a photo that has a date, such a number is the camera's count.
        days = draft.lexicon.facet("day")
        undated = ~days.photos_with(range(len(days.names.days)), draft.scope.members)
        called = named(draft, self.when, [Kind.FOLDER, Kind.TITLE, Kind.TAG])
        called |= undated & named(draft, self.when, [Kind.NAME, Kind.CAPTION])
        return Terms(mask=draft.lexicon.taken_in(period) | called, marks=_marks)


def _may_be_meant(lexicon: Lexicon, found: periods.Found, sentence: str) -> bool:
    """A bare year or month counts only if there are photos of it, and none of someone so called."""
    words = sentence[found.start : found.end]
    namesakes = lexicon.spellings("person", lexicon.facet("person").names.containing(fold(words)))
    return not namesakes and bool(lexicon.taken_in(found.period).any())


def _next_word(text: str) -> str:
    return next(iter(text.split()), "").lower()


def _marks(photo_ids: list[int]) -> dict[int, Mark]:
    found = among(Description.objects.exclude(taken="").values_list("pk", "taken"), photo_ids)
    return {pk: Mark(reasons=(Reason("Date", taken.partition("T")[0]),)) for pk, taken in found}
