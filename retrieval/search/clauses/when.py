"""When a photo was taken, in words: “July 2019”, “last summer”, “before 2015”."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from gallery.batches import among
from gallery.limits import NAME_LENGTH
from gallery.models import Description
from gallery.places.spelling import fold
from retrieval.engine.arrays import Mask
from retrieval.search import fields, periods
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Reason, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import AND, FUNCTION_WORDS, NEGATIONS, OR
from retrieval.search.wording import Kind, named

EITHER = " or "
NEGATION = re.compile(rf"(?<!\S)(?:but )?(?:{'|'.join(NEGATIONS)}) \Z", re.IGNORECASE)


@dataclass(frozen=True)
class When(Clause):
    when: str = ""  # periods' labels, so that "last summer" stays the summer that was meant

    api_fields = {
        "when": fields.text(
            NAME_LENGTH, label="When", help_text="Such as `July 2019` or `before 2015`."
        )
    }
    kind = "date"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        sentence = " ".join(typed.split())
        every = periods.find(sentence, timezone.now().date(), parsing.language)
        for number, first in enumerate(every):
            if not (first.is_plain or _may_be_meant(parsing.lexicon, first, sentence)):
                continue
            listed = _listed(every[number:], sentence)
            before, after = sentence[: first.start], sentence[listed[-1].end :]
            # As in "1967 Mustang", or "june bug".
            if not first.is_plain and after[:1] == " " and _next_word(after) not in FUNCTION_WORDS:
                parsing.hint("date", first.period.label)
                continue
            labels = [each.period.label for each in listed]
            if negation := NEGATION.search(before):
                parsing.exclude(", ".join(labels))
                before = before[: negation.start()]
            else:
                parsing.form["when"] = EITHER.join(labels)
            return f"{before} {after.lstrip(',.')}"
        return typed

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        meant = _periods(given["when"])
        if given["when"] and not meant:
            raise fields.refusal("when", "Write it as July 2019, last summer, or 2010 to 2014.")
        return cls(EITHER.join(period.label for period in meant))

    def as_said(self) -> str:
        return self.when if " " in self.when.partition(EITHER)[0] else f"in {self.when}"

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe("when"), "when", words=self.when)]

    def summary(self) -> list[str]:
        return [self.when]

    def resolve(self, draft: Draft) -> Terms:
        masks = [_dated(draft, period) for period in _periods(self.when)]
        return Terms(mask=np.any([draft.nothing(), *masks], axis=0), marks=_marks)


def _periods(text: str) -> list[periods.Period]:
    """None, unless all can be read."""
    read = [periods.read(each, timezone.now().date()) for each in text.split(EITHER)]
    return list(filter(None, read)) if all(read) else []


def _dated(draft: Draft, period: periods.Period) -> Mask:
    """A scan called "Christmas 1975" is dated when it was scanned, if at all. In the name of a
    photo that has a date, such a number is the camera's count.
    """
    called = named(draft, period.label, [Kind.FOLDER, Kind.TITLE, Kind.TAG])
    mentioning = named(draft, period.label, [Kind.NAME, Kind.CAPTION, Kind.PICTURE])
    if (mentioning := mentioning | draft.lexicon.in_albums_called(period.label)).any():
        called |= mentioning & draft.lexicon.lacking("day")
    return draft.lexicon.taken_in(period) | called


def _listed(found: list[periods.Found], sentence: str) -> list[periods.Found]:
    """The first, and those that follow it as in "2016, 2019 or 2022"."""
    listed = found[:1]
    for each in found[1:]:
        joint = sentence[listed[-1].end : each.start].lower()
        if not joint.strip() or joint.strip(", ") not in AND | OR:
            break
        listed.append(each)
    return listed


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
