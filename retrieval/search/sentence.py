"""What was typed, as words that clauses look at and take out."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

from retrieval.engine.once import once
from retrieval.store import encoders

T = TypeVar("T")

# The particles part a Chinese or Japanese name from what follows it.
BREAKS = " ,?!、\N{FULLWIDTH COMMA}のでと的在"
WORD = re.compile(rf"[^\s{BREAKS}]+")
MINUS = re.compile(r'(?<!\S)[-−–](?:["“]([^"”]+)["”]|([^\W\d]\S*))')
ENDING = re.compile(r"(?:['’][sS])?[.;:]*\Z")
# Stands in the sentence for each quotation, so that no clause reads it.
QUOTATION = "\N{OBJECT REPLACEMENT CHARACTER}"
LONGEST_NAME = 5  # in words
ARTICLES = {"the", "my", "our"}
PREPOSITIONS = {
    "in", "at", "from", "to", "near", "around", "à", "au", "aux", "en", "em", "bei", "aus", "nach",
}  # fmt: skip
AND = {"", "and", "&", "und", "et", "y", "e"}
OR = {"or", "oder", "ou", "o"}
NEGATIONS = {
    "not", "without", "except", "excluding", "neither", "nor", "nicht", "ohne",
    "sans", "sauf", "sin",
}  # fmt: skip
# They join the words that matter, and find nothing by themselves.
FUNCTION_WORDS = {
    *ARTICLES, *PREPOSITIONS, *AND, *OR, "a", "an", "are", "as", "by", "for", "her", "his", "into",
    "is", "it", "its", "me", "of", "on", "that", "their", "this", "us", "was", "we", "were", "with",
}  # fmt: skip


@dataclass(frozen=True)
class Phrase:
    """Words in a row, with no comma between."""

    sentence: "Sentence"
    first: int
    last: int

    @once
    def text(self) -> str:
        return ENDING.sub("", self.sentence.typed[slice(*self.span)], 1)

    @property
    def span(self) -> tuple[int, int]:
        return self.sentence.words[self.first].start(), self.sentence.words[self.last].end()

    @property
    def may_be_a_name(self) -> bool:
        """Not with a comma or a quotation in it, or with a mere sign at either end."""
        ends = (self.sentence.word(self.first), self.sentence.word(self.last))
        is_spelt = all(any(map(str.isalnum, word)) for word in ends)
        return (is_spelt or self.first == self.last) and not {",", QUOTATION} & {*self.text}

    @property
    def before(self) -> str:
        return self.sentence.word(self.first - 1)

    @property
    def after(self) -> str:
        return self.sentence.word(self.last + 1)

    @property
    def is_last(self) -> bool:
        """Whether no noun can follow, of which it might be the adjective."""
        return self.after in PREPOSITIONS | AND | OR | {"with", "on"}

    @property
    def is_ordinary(self) -> bool:
        """Whether it is one word that is more than a name, as "turkey" is."""
        return self.first == self.last and encoders.is_ordinary(self.text)

    @property
    def is_capitalised(self) -> bool:
        """Where the sentence does not ask for it."""
        return self.text.isupper() or (self.first > 0 and self.text[:1].isupper())

    def with_lead(self, leads: Collection[str]) -> "Phrase":
        """With a word of `leads` that comes before it, and any article between."""
        lead = self.first - 1 - (self.before in ARTICLES)
        is_led = self.sentence.word(lead) in leads
        return Phrase(self.sentence, lead, self.last) if is_led else self

    def with_negation(self) -> "Phrase | None":
        """With the "not" or "but not" that comes before it, if one does."""
        # "Outside in Lisbon" is no negation.
        is_bare = self.sentence.word(self.first) not in PREPOSITIONS
        denied = self.with_lead(NEGATIONS | {"outside"} if is_bare else NEGATIONS)
        return None if denied == self else denied.with_lead({"but"})

    def with_next(self) -> "Phrase":
        return Phrase(self.sentence, self.first, self.last + 1)


class Sentence:
    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.words = list(WORD.finditer(MINUS.sub(lambda unwanted: " " * len(unwanted[0]), typed)))
        self._taken: list[tuple[int, int]] = []

    def word(self, number: int) -> str:
        """In lower case; empty past either end."""
        return self.words[number][0].lower() if 0 <= number < len(self.words) else ""

    def find(self, look_up: Callable[[Phrase], T | None]) -> Iterator[tuple[Phrase, T]]:
        """The longest phrase at each word for which `look_up` has something."""
        first = 0
        while first < len(self.words):
            for last in reversed(range(first, min(first + LONGEST_NAME, len(self.words)))):
                phrase = Phrase(self, first, last)
                if phrase.may_be_a_name and (found := look_up(phrase)):
                    yield phrase, found
                    first = last
                    break
            first += 1

    def joint(self, phrase: Phrase) -> str | None:
        """The "and", "or" or nothing that joins it to the last phrase taken, if that is all."""
        if not self._taken:
            return None
        between = self.typed[self._taken[-1][1] : phrase.span[0]].strip(BREAKS).lower()
        return between if between in AND | OR else None

    def take(self, phrase: Phrase) -> None:
        start, end = phrase.span
        self._taken.append((start if self.joint(phrase) is None else self._taken[-1][1], end))

    @property
    def rest(self) -> str:
        if not self._taken:
            return self.typed
        starts = [0, *(end for _, end in self._taken)]
        ends = [*(start for start, _ in self._taken), len(self.typed)]
        pieces = (self.typed[start:end] for start, end in zip(starts, ends, strict=True))
        return " ".join(piece.strip(BREAKS) for piece in pieces).strip()
