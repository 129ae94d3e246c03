"""Where a photo was taken: “in Lisbon”."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from django.contrib.auth.models import User

from gallery.batches import among
from gallery.limits import NAME_LENGTH
from gallery.models import Description
from gallery.places import countries, gazetteer
from gallery.places.spelling import fold
from retrieval.engine.arrays import Mask
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Mark, Reason, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS, PREPOSITIONS, Phrase, Sentence
from retrieval.search.wording import named

# A city's other names include its airport's code, such as "CAT" or "SUN".
CODE_LENGTH = 3


@dataclass(frozen=True)
class Place(Clause):
    place: str = ""  # Names, with commas between.

    api_fields = {
        "place": fields.text(
            NAME_LENGTH, label="Place", help_text="A city, region or country, as photos have it."
        )
    }
    kind = "place"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if not (typed.strip() and parsing.lexicon.facet("place").names.spellings):
            return typed
        sentence, sure = Sentence(typed), []
        is_denying = False
        for phrase, name in sentence.find(partial(_place_in, parsing)):
            led, is_joined = phrase.with_lead(PREPOSITIONS), sentence.joint(phrase) is not None
            denied = led.with_negation()
            if is_denying := bool(denied or (is_denying and is_joined)):
                parsing.exclude(name)
            elif is_joined or fold(name) != fold(phrase.text) or _is_sure(phrase):
                sure.append(name)
            else:
                parsing.hint("place", name)
                continue
            sentence.take(denied or led)
        if sure:
            parsing.form["place"] = ", ".join(dict.fromkeys(sure))
        return sentence.rest

    def as_said(self) -> str:
        return f"in {self.place}"

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe("place"), "place", words=self.place)]

    def summary(self) -> list[str]:
        return [self.place]

    def resolve(self, draft: Draft) -> Terms:
        names = [name.strip() for name in self.place.split(",") if name.strip()]
        # A photo with no position may have the place in its name, folder or description.
        masks = [
            taken_at(draft.lexicon, name)
            | named(draft, name)
            | (draft.lexicon.in_albums_called(name) & draft.lexicon.lacking("place"))
            for name in names
        ]
        # "Lisbon, Portugal" narrows, and two places that no photo shares are either.
        mask = np.logical_and.reduce(masks) if masks else None
        if mask is not None and not mask.any() and all(each.any() for each in masks):
            mask = np.logical_or.reduce(masks)
        return Terms(mask=mask, marks=partial(_marks, draft.lexicon))


def _place_in(parsing: Parsing, phrase: Phrase) -> str:
    """Its own name, if the user has photos of it."""
    text, lexicon = phrase.text, parsing.lexicon
    if text.lower() in FUNCTION_WORDS and not text.isupper():
        return ""
    if name := _first_known(lexicon, _names(text, parsing.language)):
        return name
    if not (name := _first_known(lexicon, gazetteer.english_names(text))):
        return ""
    is_led = phrase.before in PREPOSITIONS and phrase.is_last and len(text) > CODE_LENGTH
    return name if is_led or phrase.is_capitalised or not phrase.is_ordinary else ""


def _names(text: str, language: str = "en") -> list[str]:
    # New York, but not every park.
    return [text, countries.english_name(text, language), *[f"{text} City"] * (" " in text)]


def _first_known(lexicon: Lexicon, names: list[str]) -> str:
    known = lexicon.facet("place").names
    codes = (code for name in names if name for code in known.exactly(fold(name)))
    return next(iter(lexicon.spellings("place", codes)), "")


def _is_sure(phrase: Phrase) -> bool:
    """Not so in "nice horses", "Turkey dinner", "in nice weather" or "in the bath"."""
    is_alone = len(phrase.sentence.words) == 1
    is_led = phrase.before in PREPOSITIONS and phrase.is_last
    return is_alone or is_led or phrase.is_capitalised or not phrase.is_ordinary


def taken_at(lexicon: Lexicon, text: str) -> Mask:
    """Other programs have written a country in many ways, and all count."""
    names = [_first_known(lexicon, _names(text) + gazetteer.english_names(text))]
    if country := countries.english_name(text):
        spellings = lexicon.facet("place").names.spellings
        names += [name for name in spellings if countries.english_name(name) == country]
    return np.asarray(np.any([lexicon.taken_at(name) for name in set(names)], axis=0))


def _marks(lexicon: Lexicon, photo_ids: list[int]) -> dict[int, Mark]:
    known = lexicon.known("place")
    places = Description.objects.exclude(place="").values_list("pk", "place")
    found = among(places, (pk for pk in photo_ids if known[pk]))
    return {pk: Mark(reasons=(Reason("Place", place),)) for pk, place in found}
