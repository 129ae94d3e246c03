"""How many stars a photo has at least: “4 stars”, “rated 5”."""

import re
from dataclasses import dataclass

from django.contrib.auth.models import User
from rest_framework import serializers

from retrieval.engine.arrays import Mask
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing

NUMBERS = ["one", "two", "three", "four", "five"]
_NUMBER = rf"[1-5]|{'|'.join(NUMBERS)}"
_OR_MORE = r"(?:\+| or (?:more|better|higher)| and (?:up|above))?"
STARS = re.compile(
    rf"(?<!\S)(?:(?P<signs>[★⭐]{{1,5}})|(?:with )?(?P<rated>rat(?:ed|ing):? )?(?:at least )?"
    rf"(?P<number>{_NUMBER}){_OR_MORE}(?P<stars>[ -]?(?:stars?|★){_OR_MORE})?)(?![^\s,])",
    re.IGNORECASE,
)
# As it does not in "5 star hotel".
PHOTOS_FOLLOW = re.compile(
    r"\s*(?:\Z|,|(?:photos|pictures|pics|shots|from|in|of)\b)", re.IGNORECASE
)
FEWER = re.compile(r"\b(?:under|below|(?:less|fewer) than|at most|not) \Z", re.IGNORECASE)


@dataclass(frozen=True)
class Rating(Clause):
    min_rating: int | None = None

    api_fields = {
        "min_rating": serializers.IntegerField(
            label="Stars, at least", min_value=1, max_value=len(NUMBERS), required=False
        )
    }
    kind = "rating"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        for match in STARS.finditer(typed):
            stars = (match["stars"] or "").lower()
            is_counted = "stars" in stars or "★" in stars
            is_last = bool(stars and PHOTOS_FOLLOW.match(typed, match.end()))
            is_said = match["signs"] or match["rated"] or is_counted or is_last
            if (
                is_said
                and not FEWER.search(typed, 0, match.start())
                and _rated(parsing.lexicon, 1).any()
            ):
                number = (match["number"] or str(len(match["signs"]))).lower()
                least = NUMBERS.index(number) + 1 if number in NUMBERS else number
                parsing.form["min_rating"] = str(least)
                return f"{typed[: match.start()]} {typed[match.end() :].lstrip(',')}"
        return typed

    def describe(self, name: str) -> str:
        if self.min_rating == len(NUMBERS):
            return "5 stars"
        return f"{self.min_rating} {'star' if self.min_rating == 1 else 'stars'} or more"

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe("min_rating"), "min_rating", words=f"{self.min_rating} stars")]

    def resolve(self, draft: Draft) -> Terms:
        return Terms(mask=_rated(draft.lexicon, self.min_rating or 1))


def _rated(lexicon: Lexicon, least: int) -> Mask:
    ratings = enumerate(lexicon.facet("rating").names.spellings)
    return lexicon.photos_with("rating", (code for code, stars in ratings if int(stars) >= least))
