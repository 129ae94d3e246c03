"""Words for what to rank lower, typed as in “beach -people” or “beach without people”."""

import re
from dataclasses import dataclass

from django.utils import timezone
from rest_framework import serializers

from gallery.places.spelling import fold
from retrieval import limits
from retrieval.engine.arrays import Mask
from retrieval.engine.ranking.plan import Band
from retrieval.engine.ranking.words import CounterWords
from retrieval.search import fields, periods
from retrieval.search.clause import Clause
from retrieval.search.clauses.place import taken_at
from retrieval.search.clauses.words import NAME_BONUS
from retrieval.search.draft import Draft, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import MINUS
from retrieval.search.wording import named
from retrieval.store import encoders

# Only at the end, and only a short name of a thing, where nothing else can be meant.
WITHOUT = re.compile(
    r"(?:\A *|(?<=[^\s,]),? +)(?:without|with no|but no|but not|except|not in) (?:an? |any |the )?"
    r"([^\W\d]+(?: [^\W\d]+)?) *\Z",
    re.IGNORECASE,
)


def _check_count(text: str) -> None:
    if len(UnwantedWords(text).phrases) > (most := limits.UNWANTED_PHRASES):
        raise serializers.ValidationError(f"At most {most} things can be excluded.")


@dataclass(frozen=True)
class UnwantedWords(Clause):
    exclude_text: str = ""

    api_fields = {
        "exclude_text": fields.text(
            help_text="What to rank lower; commas separate several things.",
            validators=[_check_count],
        )
    }
    causes = {"unwanted_name": "Unwanted name, tag, place or date"}
    kind = "unwanted"

    @property
    def phrases(self) -> list[str]:
        return [phrase.strip() for phrase in self.exclude_text.split(",") if phrase.strip()]

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        for quoted, word in MINUS.findall(typed):
            parsing.exclude(quoted or word)
        typed = MINUS.sub(" ", typed)
        if without := WITHOUT.search(typed):
            parsing.exclude(without[1])
            return typed[: without.start()]
        return typed

    def as_typed(self) -> str:
        return " ".join(f"-{each}" if each.isalpha() else f'-"{each}"' for each in self.phrases)

    def summary(self) -> list[str]:
        return [f"not {self.exclude_text}"]

    def resolve(self, draft: Draft) -> Terms:
        cues, bands = [], []
        for phrase in self.phrases:
            known = _known_by(draft.lexicon, phrase)
            if not known.any() and (vector := encoders.text_vector(phrase)) is not None:
                cues.append(CounterWords(vector, draft.scope))
            # An unwanted name outweighs a wanted one.
            bands.append(Band("unwanted_name", known | named(draft, phrase), -2 * NAME_BONUS))
        return Terms(cues=cues, bands=bands)


def _known_by(lexicon: Lexicon, phrase: str) -> Mask:
    """The photos of that place, person or time, unless it is an ordinary word."""
    if phrase.isalpha() and phrase.islower() and encoders.is_ordinary(phrase):
        return lexicon.snapshot.of([])
    if period := periods.read(phrase, timezone.now().date()):
        return lexicon.taken_in(period)
    people = lexicon.facet("person").names.containing(fold(phrase))
    return lexicon.photos_with("person", people) | taken_at(lexicon, phrase)
