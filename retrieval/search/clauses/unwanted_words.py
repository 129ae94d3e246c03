"""Words for what to rank lower, typed as in “beach -people”."""

from dataclasses import dataclass

from rest_framework import serializers

from retrieval import limits
from retrieval.engine.ranking.plan import Band
from retrieval.engine.ranking.words import CounterWords
from retrieval.search import fields
from retrieval.search.clause import Clause
from retrieval.search.clauses.words import NAME_BONUS
from retrieval.search.draft import Draft, Terms
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import MINUS
from retrieval.search.wording import named
from retrieval.store import encoders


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
    causes = {"unwanted_name": "Unwanted name or tag"}
    kind = "unwanted"

    @property
    def phrases(self) -> list[str]:
        return [phrase.strip() for phrase in self.exclude_text.split(",") if phrase.strip()]

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if unwanted := [quoted or word for quoted, word in MINUS.findall(typed)]:
            parsing.form["exclude_text"] = ", ".join(
                filter(None, [parsing.form.get("exclude_text"), *unwanted])
            )
        return MINUS.sub(" ", typed)

    def as_typed(self) -> str:
        return " ".join(f"-{each}" if each.isalpha() else f'-"{each}"' for each in self.phrases)

    def summary(self) -> list[str]:
        return [f"not {self.exclude_text}"]

    def resolve(self, draft: Draft) -> Terms:
        vectors = map(encoders.text_vector, self.phrases)
        return Terms(
            cues=[CounterWords(each, draft.scope.space) for each in vectors if each is not None],
            # An unwanted name outweighs a wanted one.
            bands=[
                Band("unwanted_name", named(draft, each), -2 * NAME_BONUS) for each in self.phrases
            ],
        )
