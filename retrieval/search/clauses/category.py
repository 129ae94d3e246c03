"""A category. With a classifier it is a filter; before that, its photos or its name lead."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from django.contrib.auth.models import User
from rest_framework import serializers

from gallery import terms
from gallery.batches import inline
from gallery.limits import TAG_LENGTH
from gallery.models import Category
from gallery.places import spelling
from gallery.text import fold
from retrieval.analysis import predicting
from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.classifiers.predictor import LIKELY
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.examples import Examples
from retrieval.engine.ranking.lookups import Known
from retrieval.engine.ranking.plan import Band
from retrieval.engine.ranking.words import Words
from retrieval.search.clause import Chip, Clause, Control
from retrieval.search.draft import REPRESENTATIVES, Draft, Mark, Terms
from retrieval.search.parsing import Parsing
from retrieval.search.sentence import Phrase, Sentence
from retrieval.store import encoders, masks

# Far more than any score, and less than the bonus for a name.
CONFIRMED_BONUS = 10
GONE = "The category of this search no longer exists."


class NamedCategory(serializers.CharField):
    """Takes a name, and gives the id."""

    def run_validation(self, data: Any = None) -> int | None:
        if not (name := super().run_validation(data)):
            return None
        if not (category := Category.objects.filter(folded=fold(name)).first()):
            raise serializers.ValidationError(f"There is no category “{name}”.")
        return category.pk


@dataclass(frozen=True)
class InCategory(Clause):
    category: int | str | None = None  # its id; once it is deleted, the name that it had

    api_fields = {
        "category": NamedCategory(max_length=TAG_LENGTH, allow_blank=True, required=False)
    }
    causes = {"confirmed": "Confirmed by a curator", "category": "Category"}
    kind = "category"

    @classmethod
    def recognise(cls, typed: str, parsing: Parsing) -> str:
        if not typed.strip():
            return typed
        categories = {spelling.fold(each.name): each for each in Category.objects.only("name")}

        def look_up(phrase: Phrase) -> Category | None:
            known = filter(None, map(categories.get, terms.forms(spelling.fold(phrase.text))))
            return next((each for each in known if parsing.lexicon.in_category(each).any()), None)

        sentence = Sentence(typed)
        for phrase, category in sentence.find(look_up) if categories else ():
            if phrase.before in {"category", "category:"}:
                parsing.form["category"] = category.name
                sentence.take(phrase.with_lead({phrase.before}).with_lead({"in"}))
            else:
                parsing.hint("category", category.pk)
        return sentence.rest

    def as_api(self) -> dict[str, Any]:
        return {"category": self._name()}

    def chips(self, user: User) -> list[Chip]:
        return [Chip(f"Category: {self._name()}", "category", words=self._name())]

    def summary(self) -> list[str]:
        return [f"in {self._name()}"]

    def understood(self, user: User) -> list[tuple[str, str]]:
        return [(self.kind, self._name())]

    def controls(self, user: User) -> list[Control]:
        choices = list(Category.objects.values_list("name", "name"))
        chosen = self._name() if self else ""
        # A deleted one stays chosen, or the next filter would silently widen the search.
        if chosen and (chosen, chosen) not in choices:
            choices.append((chosen, chosen))
        return [Control("Category", "category", "select", chosen, choices)]

    def extends(self, earlier: Self) -> bool:
        return earlier.category in {None, self.category}

    def resolve(self, draft: Draft) -> Terms:
        if not (category := self._row()):
            return Terms(mask=draft.nothing(), notices=[GONE])
        confirmed = masks.labelled(draft.snapshot, category, belongs=True)
        mask = ~masks.labelled(draft.snapshot, category, belongs=False)
        cues: list[Cue]
        if classifier := predicting.classifier_for(category):
            members = confirmed | masks.predicted(draft.snapshot, category, classifier)
            scores = partial(_confidences, category, confirmed)
            cues = (
                []
                if draft.is_led
                else [Known("category", scores, draft.probe_for(members), LIKELY)]
            )
            mask &= members
        elif not (cues := _stand_ins(draft, category, confirmed)):
            mask &= confirmed
        is_alone = not (draft.is_led or draft.thumbs)
        return Terms(
            mask=mask,
            cues=cues,
            only_orders=bool(classifier),
            bands=[Band("confirmed", confirmed, CONFIRMED_BONUS)] if is_alone else [],
            marks=lambda ids: {
                pk: Mark("confirmed" if confirmed[pk] else "predicted") for pk in ids
            },
        )

    def _row(self) -> Category | None:
        if isinstance(self.category, str):
            return Category.objects.filter(folded=fold(self.category)).first()
        return Category.objects.filter(pk=self.category or 0).first()

    def _name(self) -> str:
        return str(self._row() or self.category)


def _confidences(category: Category, confirmed: Mask, ids: Ints) -> Floats:
    known = dict(
        category.predictions.filter(photo__in=inline(ids)).values_list("photo", "confidence")
    )
    return np.maximum([known.get(photo, 0.0) for photo in ids.tolist()], confirmed[ids])


def _stand_ins(draft: Draft, category: Category, confirmed: Mask) -> list[Cue]:
    if len(own := np.flatnonzero(confirmed & draft.scope.members)[-REPRESENTATIVES:]):
        return [Examples(draft.scope.points(own), draft.pins().shares())]
    vector = encoders.text_vector(category.name.replace("_", " "))
    return [] if vector is None else [Words(vector, draft.scope)]
