"""Cuts text into the terms of the text index, in the same way for every database.

Passages are stored with their terms, so a change here needs a migration that remakes them.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import inflection

from gallery.places.spelling import plain
from gallery.text import words

# Thai, Lao, Myanmar, Khmer, kana and Han have no spaces, and Korean joins its particles on.
UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+)"
)
DIGITS_OR_NOT = re.compile(r"\d+|\D+")
APOSTROPHE = re.compile("['’]")
POSSESSIVE = re.compile(r"(?<=\w)['’][sS]\b")
# Text that was read from a picture often has one for the other.
ZERO_IN_WORD = re.compile(r"(?<=[a-z])0(?=[a-z])")
O_IN_NUMBER = re.compile(r"(?<=\d)o(?=\d)")
# "DSC04821" is two terms. What alternates more often than this is a code, and holds no words.
MOST_RUNS = 3
LONGEST = 60
# "As" is no plural of "a".
SHORTEST_NOUN = 3
# Terms of this length are also stored backwards, so that the index finds them by their endings.
SHORTEST_BACKWARDS = 5
BACKWARDS = "\N{NOT SIGN}"  # `words` never leaves one in a term


def asked(text: str) -> list[str]:
    """The terms that a passage must have to hold this text."""
    return list(dict.fromkeys(_terms(APOSTROPHE.sub(" ", POSSESSIVE.sub("", text)))))


def held(text: str) -> set[str]:
    """The terms that find a text, however its joined words are typed."""
    humps = (f" {b}" if a.islower() and b.isupper() else b for a, b in pairwise(f" {text}"))
    spellings = {text, APOSTROPHE.sub(" ", text), "".join(humps)}
    spellings.add(ZERO_IN_WORD.sub("o", O_IN_NUMBER.sub("0", plain(text))))
    characters = "".join(UNSPACED.findall(unicodedata.normalize("NFKC", text)))
    return {term for spelling in spellings for term in _terms(spelling)} | set(characters)


def stored(text: str) -> str:
    terms = sorted(held(text))
    return " ".join(terms + [backwards(each) for each in terms if len(each) >= SHORTEST_BACKWARDS])


def backwards(term: str) -> str:
    return BACKWARDS + term[::-1]


def forwards(term: str) -> str:
    return term[:0:-1] if term.startswith(BACKWARDS) else term


def forms(text: str) -> list[str]:
    """Itself, and its singular or plural as English makes them. The last word takes the ending."""
    start, space, last = text.rpartition(" ")
    return [start + space + form for form in _forms(last)]


@lru_cache(maxsize=4096)
def _forms(term: str) -> tuple[str, ...]:
    if len(term) < SHORTEST_NOUN or not term.isalpha():
        return (term,)
    others = (inflection.singularize(term), inflection.pluralize(term), f"{term}s")
    return tuple(dict.fromkeys([term, *(each for each in others if len(each) >= SHORTEST_NOUN)]))


def _terms(text: str) -> Iterator[str]:
    for word in words(plain(text)):
        for number, part in enumerate(UNSPACED.split(word)):
            if number % 2:  # Pairs of characters find a word anywhere in such a run.
                yield from map("".join, pairwise(part)) if len(part) > 1 else [part]
            else:
                runs = DIGITS_OR_NOT.findall(part)
                yield from (run[:LONGEST] for run in (runs if len(runs) <= MOST_RUNS else [part]))
