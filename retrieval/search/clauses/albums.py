"""The albums to look in. They are the search's scope, so `planning` reads them first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import Http404

from gallery import access
from gallery.api.common import Ids
from gallery.models import Album
from gallery.places.spelling import fold
from retrieval import limits
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS, Sentence

LOST = "An album of this search has been deleted, or is no longer shared with you."


@dataclass(frozen=True)
class Albums(Clause):
    albums: Sequence[int] = ()

    api_fields = {"albums": Ids(limits.ALBUMS, required=False)}
    template = "search/clauses/albums.html"
    kind = "album"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        """An album is seldom all there is of a subject, so only the word "album" makes it sure."""
        if not typed.strip():
            return typed
        sentence, albums = Sentence(typed), parsing.lexicon.albums
        by_name = defaultdict(list)
        for pk, (name, _) in albums.items():
            by_name[fold(name)].append(pk)
        for phrase, ids in sentence.find(lambda phrase: by_name.get(fold(phrase.text))):
            if "album" in {phrase.before, phrase.after}:
                whole = phrase.with_next() if phrase.after == "album" else phrase
                sentence.take(whole.with_lead({"album"}).with_lead({"in", "from"}))
                for pk in ids:
                    parsing.add("albums", pk)
            elif phrase.text.lower() not in FUNCTION_WORDS:
                for pk in ids:
                    parsing.hint("album", pk)
        return sentence.rest

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        if access.albums(user).filter(pk__in=given["albums"]).count() < len(given["albums"]):
            raise Http404("One of the albums does not exist.")
        return cls(**given)

    def chips(self, user: User) -> list[Chip]:
        chosen = self.choices(user).filter(pk__in=self.albums)
        return [Chip(f"In {album.name}", "albums", album.pk, words=album.name) for album in chosen]

    def summary(self) -> list[str]:
        return ["in one album" if len(self.albums) == 1 else f"in {len(self.albums)} albums"]

    def understood(self, user: User) -> list[tuple[str, str]]:
        return [(self.kind, chip.words) for chip in self.chips(user)]

    def choices(self, user: User) -> QuerySet[Album]:
        return access.albums(user).order_by("name")

    def resolve(self, draft: Draft) -> Terms:
        is_lost = len(draft.scope.albums) < len(self.albums)
        return Terms(visible={"albums": draft.scope.albums}, notices=[LOST] * is_lost)
