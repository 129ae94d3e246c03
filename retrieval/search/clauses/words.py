"""Words: what a photo shows, what it is called or said to be, or what is written in it."""

import re
from dataclasses import dataclass
from typing import Self

from gallery import terms
from retrieval.engine.ranking import words
from retrieval.engine.ranking.best_part import PART
from retrieval.engine.ranking.plan import Band
from retrieval.search import fields
from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Mark, Terms, part_marks
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS, QUOTATION, WORD
from retrieval.search.wording import Mentions
from retrieval.store import encoders

# Far more than any score, so that a photo with that name leads whatever it looks like.
NAME_BONUS = 20
_PHOTOS = r"(?:(?:photo|picture|pic|image|snap|photograph)s?|shots|fotos|bilder)"
_ASKING = r"(?:please )?(?:(?:show|find|give|get)(?: me| us)?|search for|look for|where (?:is|are))"
_TRIP = r"(?:(?:my|our|the|that|a) )?(?:trip|visit|holidays?|vacation|stay|weekend|time)"
# What people put around the thing itself.
FILLER = re.compile(
    rf"\A(?:{_ASKING} )?(?:(?:all|the|my|our|some|any|that|those) )*{_PHOTOS}"
    rf"(?: (?:that )?(?:i|we) took| taken)?(?: (?:of|from|with|showing|von|de) |\Z)"
    rf"|\A(?:please )?(?:show|find) me |\Asearch for |(?<=\S) (?:photos|pictures|pics)\Z",
    re.IGNORECASE,
)
# What is left over once a place, date or person is taken out.
LEFT_OVER = re.compile(
    rf"(?:\A| )(?:(?:(?:from|on|during|of) )?{_TRIP}|(?:(?:i|we) took|taken|shot)"
    r"|of|with|from|around)\Z",
    re.IGNORECASE,
)
# Beside a place, date or person, these alone describe no look.
CHATTER = FUNCTION_WORDS | {
    "i", "when", "where", "went", "together", "both", "somewhere", "sometime", "please", "all",
    "everything", "anything", "about", "photo", "photos", "pictures", "pics", "fotos", "bilder",
    "von", "de",
}  # fmt: skip
NO_MODEL = "The model is not ready yet, so words match only names, descriptions and text."


@dataclass(frozen=True)
class Words(Clause):
    text: str = ""

    api_fields = {
        "text": fields.text(
            help_text="In any language. It matches the look, file and folder names, titles, "
            "captions, tags, people and the text in photos."
        )
    }
    causes = {"name": "Has all the words", "text": "Has some of the words", PART: "Its best part"}

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        typed = " ".join(typed.split()).strip(", " * parsing.has_understood)
        while parsing.has_understood and LEFT_OVER.search(typed):
            typed = LEFT_OVER.sub("", typed)
        typed = FILLER.sub("", typed)
        if parsing.has_understood and set(WORD.findall(typed.lower())) <= CHATTER:
            typed = ""
        for quotation in parsing.quotations:
            typed = typed.replace(QUOTATION, " ".join(quotation.split()), 1)
        if typed:
            parsing.form["text"] = f"{parsing.form.get('text', '')} {typed}".strip()
        return ""

    def as_typed(self) -> str:
        return self.text

    def summary(self) -> list[str]:
        return [self.text]

    def extends(self, earlier: Self) -> bool:
        return set(earlier.text.casefold().split()) <= set(self.text.casefold().split())

    def resolve(self, draft: Draft) -> Terms:
        mentions = Mentions(draft, self.text, [hint for each in draft.terms for hint in each.hints])
        bands = [Band("name", mentions.leading(), NAME_BONUS)]
        if (vector := encoders.text_vector(self.text)) is None:
            return Terms(
                mask_if_alone=mentions.complete,
                bands=bands,
                notices=[NO_MODEL],
                marks=mentions.marks,
            )
        share = words.part_share(len(terms.asked(self.text)))
        is_sentence = share < 0.5  # Then it is of the whole photo, and no part is pointed out.
        look = (words.ManyWords if is_sentence else words.Words)(vector, draft.scope, share)

        def marks(ids: list[int]) -> dict[int, Mark]:
            said, seen = mentions.marks(ids), part_marks(look.best_part, [] if is_sentence else ids)
            return seen | {pk: mark | seen.get(pk, Mark()) for pk, mark in said.items()}

        if not mentions.gains:
            return Terms(cues=[look], marks=marks)
        both = words.Mentioned(look, mentions.gains, mentions.complete, mentions.written)
        return Terms(cues=[both], bands=bands, marks=marks)
