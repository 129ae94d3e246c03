"""While someone types: their own people, places, tags and albums that the last words begin."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User

from gallery import text
from gallery.places.spelling import fold
from retrieval.search.lexicon import Lexicon
from retrieval.search.sentence import OR, PREPOSITIONS, Phrase, Sentence
from retrieval.store.snapshots import Snapshot

OFFERED = 8
LONGEST_START = 3  # in words
# The API's field for each kind.
FIELDS = {"person": "people", "place": "place", "tag": "tags", "album": "albums"}
LEADS = PREPOSITIONS | {"with", "of", "and", "&", "tagged", "album"}


@dataclass(frozen=True)
class Completion:
    kind: str
    label: str
    count: int  # of photos that have it, whatever the rest of the sentence
    query: dict[str, Any]  # the sentence, with this in place of its last words


def complete(user: User, typed: str) -> list[Completion]:
    """Those that take up the most words first, and then those with the most photos."""
    sentence, lexicon = Sentence(typed), Lexicon(Snapshot(), user)
    last = len(sentence.words) - 1
    if last < 0 or typed[sentence.words[last].end() :].strip():
        return []
    offered: dict[tuple[str, object], Completion] = {}
    for first in range(max(last + 1 - LONGEST_START, 0), last + 1):
        phrase = Phrase(sentence, first, last)
        if not (letters := fold(phrase.text)) or {*phrase.text} & {*',"“”'}:
            continue
        rest = typed[: phrase.with_lead(LEADS).span[0]].strip()
        found = sorted(_starting(lexicon, letters), key=lambda each: (-each[3], each[1]))
        for kind, label, value, count in found[:OFFERED]:
            query = {"q": rest, FIELDS[kind]: value if kind == "place" else [value]}
            if kind in {"person", "place"} and phrase.before in OR:  # Only a sentence can say "or".
                query = {"q": typed[: phrase.span[0]] + label}
            offered.setdefault((kind, value), Completion(kind, label, count, query))
    return list(offered.values())[:OFFERED]


def _starting(lexicon: Lexicon, letters: str) -> Iterator[tuple[str, str, object, int]]:
    """Each one's kind, label, value and count."""
    for kind in ("person", "place", "tag"):
        facet = lexicon.facet(kind)
        if not (codes := facet.names.starting(letters)):
            continue
        alike = defaultdict(list)
        for code, count in zip(codes, facet.counts(codes, lexicon.known(kind)), strict=True):
            if count:
                alike[text.fold(facet.names.spellings[code])].append((count, code))
        for spellings in alike.values():
            label = facet.names.spellings[max(spellings)[1]]
            yield kind, label, label, sum(count for count, _ in spellings)
    for pk, (name, count) in lexicon.albums.items():
        if count and f" {letters}" in f" {fold(name)}":
            yield "album", name, pk, count
