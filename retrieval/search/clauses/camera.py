"""The camera that took a photo: “shot on iPhone”."""

import re
from dataclasses import dataclass
from functools import partial

from django.contrib.auth.models import User

from gallery.limits import NAME_LENGTH
from gallery.places.spelling import fold
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import Phrase, Sentence

VERBS = {"shot", "taken"}
SHORTEST_NAME = 3


@dataclass(frozen=True)
class Camera(Clause):
    camera: str = ""

    api_fields = {
        "camera": fields.text(
            NAME_LENGTH,
            label="Camera",
            help_text="Part of its name.",
            style={"suggestions": "cameras"},
        )
    }

    kind = "camera"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if not typed.strip():
            return typed
        sentence = Sentence(typed)
        for phrase, name in sentence.find(partial(_camera_in, parsing.lexicon)):
            led = phrase.with_lead({"a", "an"}).with_lead({"on", "with", "from", "by"})
            is_model = phrase.last > phrase.first and any(map(str.isdecimal, name))
            if is_model or led.before in VERBS or (phrase.before == "my" and led != phrase):
                parsing.form["camera"] = name
                sentence.take(led.with_lead(VERBS))
                break
            # "Apple" and "canon" are things too, and a camera may be what the photo shows.
            if phrase.is_capitalised or not phrase.is_ordinary or phrase.after == "photos":
                parsing.hint("camera", name)
        return sentence.rest

    def chips(self, user: User) -> list[Chip]:
        return [Chip(self.describe("camera"), "camera", words=self.camera)]

    def summary(self) -> list[str]:
        return [self.camera]

    def resolve(self, draft: Draft) -> Terms:
        names = draft.lexicon.facet("camera").names
        spellings = enumerate(names.spellings)
        codes = {code for code, name in spellings if self.camera.casefold() in name.casefold()}
        codes.update(names.with_all(fold(self.camera)))
        return Terms(mask=draft.lexicon.photos_with("camera", codes))


def _camera_in(lexicon: Lexicon, phrase: Phrase) -> str:
    """Its words as the camera spells them."""
    words = fold(phrase.text)
    if len(words) < SHORTEST_NAME or words.replace(" ", "").isdecimal():
        return ""
    names = lexicon.spellings("camera", lexicon.facet("camera").names.with_all(words))
    spelt = (re.search(re.escape(phrase.text), name, re.IGNORECASE) for name in names)
    return next((match[0] if match else phrase.text for match in spelt), "")
