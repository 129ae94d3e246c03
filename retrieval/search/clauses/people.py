"""Who is in a photo, as its metadata or a person has said: “Aunt Zephyrine”, “with Rose”."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.contrib.auth.models import User

from gallery.batches import among
from gallery.limits import NAME_LENGTH
from gallery.models import Description
from gallery.places.spelling import fold
from gallery.terms import POSSESSIVE
from gallery.text import join_list, split_list
from retrieval import limits
from retrieval.engine.arrays import Mask
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause, Control
from retrieval.search.draft import Draft, Mark, Reason, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS, OR, Phrase, Sentence
from retrieval.search.wording import named, words_in

# The control's field, which holds them all with commas between.
CONTROL = "people_list"
EITHER = " or "
WITH = {"with", "mit", "avec", "con"}
TITLES = {
    "aunt", "auntie", "uncle", "cousin", "grandma", "granny", "grandpa", "sister", "brother",
    "friend", "mr", "mrs", "ms", "dr", "tante", "onkel", "oma", "opa", "oncle", "tía", "tío",
}  # fmt: skip


@dataclass(frozen=True)
class People(Clause):
    people: Sequence[str] = ()

    api_fields = {
        "people": fields.Phrases(
            help_text="All are required. A part of a name will do, and so will `Ada or Grace`."
        )
    }
    kind = "person"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if listed := parsing.form.pop(CONTROL, [""])[0]:
            parsing.form.setlist("people", split_list(listed[: limits.CONDITIONS * NAME_LENGTH]))
        if not (typed.strip() and parsing.lexicon.facet("person").names.spellings):
            return typed
        sentence = Sentence(typed)
        sure: list[str] = []
        is_denying = False
        for phrase, name in sentence.find(partial(_person_in, parsing.lexicon)):
            led, joint = phrase.with_lead(TITLES).with_lead(WITH), sentence.joint(phrase)
            denied = led.with_negation()
            if is_denying := bool(denied or (is_denying and joint is not None)):
                parsing.exclude(name)
            elif joint in OR:
                sure[-1] += EITHER + name
            elif joint or _is_sure(phrase):
                sure.append(name)
            else:
                parsing.hint("person", name)
                continue
            sentence.take(denied or led)
        for name in sure:
            parsing.add("people", name)
        return sentence.rest

    def as_said(self) -> str:
        return f"with {' and '.join(self.people)}"

    def chips(self, user: User) -> list[Chip]:
        return [Chip(f"Person: {name}", CONTROL, name, words=name) for name in self.people]

    def summary(self) -> list[str]:
        return list(self.people)

    def controls(self, user: User) -> list[Control]:
        listed = join_list(self.people)
        return [Control("People", CONTROL, "text", listed, suggestions="people", is_list=True)]

    def resolve(self, draft: Draft) -> Terms:
        masks = [
            np.logical_or.reduce([_showing(draft, name) for name in either.split(EITHER)])
            for either in self.people
        ]
        return Terms(mask=np.logical_and.reduce(masks), marks=_marks)


def _person_in(lexicon: Lexicon, phrase: Phrase) -> str:
    """The whole name if only one has these words, and otherwise the words."""
    if len(words := fold(phrase.text)) < 2 or {*words.split()} <= FUNCTION_WORDS | TITLES:
        # Someone may be called nothing but "Grandma".
        codes = lexicon.facet("person").names.exactly(words) if words else []
    else:
        codes = lexicon.facet("person").names.containing(words)
    names = lexicon.spellings("person", codes)
    exact = [name for name in names if fold(name) == words]
    return (exact or names)[0] if exact or len(names) == 1 else phrase.text.title() * bool(names)


def _is_sure(phrase: Phrase) -> bool:
    """Not so in "rose garden" or "a vase with a rose"."""
    is_possessive = bool(POSSESSIVE.search(phrase.sentence.word(phrase.last)))
    is_led = phrase.before in TITLES or (phrase.before in {"with", "of"} and phrase.is_last)
    return is_led or is_possessive or phrase.is_capitalised or not phrase.is_ordinary


def _showing(draft: Draft, name: str) -> Mask:
    """Few libraries name everyone in every photo, so a rare name counts in a caption too."""
    codes = draft.lexicon.facet("person").names.containing(fold(name))
    mask = draft.lexicon.photos_with("person", codes)
    first_name = name.partition(" ")[0]
    is_rare = any(word.is_rare for word in words_in(first_name))
    everyone = draft.lexicon.facet("person").names.containing(fold(first_name))
    is_unique = len(draft.lexicon.spellings("person", everyone)) <= 1
    if is_rare or " " in name:
        mask |= named(draft, first_name if is_rare and is_unique else name)
    return mask


def _marks(photo_ids: list[int]) -> dict[int, Mark]:
    found = among(Description.objects.values_list("pk", "people"), photo_ids)
    return {pk: Mark(reasons=(Reason("People", ", ".join(all_)),)) for pk, all_ in found if all_}
