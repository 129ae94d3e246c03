"""Tags that a photo must have. A tag is nothing but its name, so there is no id to keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from django.contrib.auth.models import User

from gallery import terms
from gallery.limits import NAME_LENGTH
from gallery.models import Tag
from gallery.places import spelling
from gallery.text import fold, join_list, split_list
from retrieval import limits
from retrieval.search import fields
from retrieval.search.clause import Chip, Clause, Control
from retrieval.search.draft import Draft, Terms
from retrieval.search.lexicon import Lexicon
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import FUNCTION_WORDS, Phrase, Sentence

# The control's field, which holds them all with commas between.
CONTROL = "tag_list"
LEADS = {"tag", "tag:", "tagged"}


@dataclass(frozen=True)
class Tags(Clause):
    tags: Sequence[str] = ()

    api_fields = {"tags": fields.Phrases(help_text="All are required.")}
    kind = "tag"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if listed := parsing.form.pop(CONTROL, [""])[0]:
            parsing.form.setlist("tags", split_list(listed[: limits.CONDITIONS * 2 * NAME_LENGTH]))
        if not (typed.strip() and parsing.lexicon.facet("tag").names.spellings):
            return typed
        sentence = Sentence(typed)
        for phrase, name in sentence.find(partial(_tag_in, parsing.lexicon)):
            led = phrase.with_lead({"as", "with"})
            # Most tags name things, which many photos show without the tag.
            if phrase.text.startswith("#") or phrase.before in LEADS or led.before in LEADS:
                parsing.add("tags", name)
                sentence.take((phrase if phrase.before in LEADS else led).with_lead(LEADS))
            else:
                parsing.hint("tag", name)
        return sentence.rest

    def chips(self, user: User) -> list[Chip]:
        return [Chip(f"Tag: {tag}", CONTROL, tag, words=tag) for tag in self.tags]

    def summary(self) -> list[str]:
        return [f"#{tag}" for tag in self.tags]

    def understood(self, user: User) -> list[tuple[str, str]]:
        return [(self.kind, tag) for tag in self.tags]

    def controls(self, user: User) -> list[Control]:
        return [
            Control("Tags", CONTROL, "text", join_list(self.tags), suggestions="tags", is_list=True)
        ]

    def resolve(self, draft: Draft) -> Terms:
        tagged = [
            draft.snapshot.mask(("tag", tag), partial(Tag.objects.filter, folded=tag))
            for tag in map(fold, self.tags)
        ]
        return Terms(mask=np.logical_and.reduce(tagged))


def _tag_in(lexicon: Lexicon, phrase: Phrase) -> str:
    if (words := spelling.fold(phrase.text)) in FUNCTION_WORDS:
        return ""
    names = lexicon.facet("tag").names
    codes = (code for form in terms.forms(words) for code in names.exactly(form))
    return next(iter(lexicon.spellings("tag", codes)), "")
