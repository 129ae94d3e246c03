"""Photos whose likes are ranked lower."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from django.contrib.auth.models import User
from django.urls import reverse

from gallery import access
from gallery.api.common import Ids
from retrieval import limits
from retrieval.engine.ranking.examples import CounterExamples
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms
from retrieval.search.example_signatures import ExampleSignatures


@dataclass(frozen=True)
class UnwantedExamples(Clause):
    exclude_examples: Sequence[int] = ()

    api_fields = {"exclude_examples": Ids(limits.EXAMPLES, required=False)}

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        access.checked_ids(user, given["exclude_examples"])
        return cls(**given)

    def chips(self, user: User) -> list[Chip]:
        return [
            Chip(
                "Not like this",
                "exclude_examples",
                pk,
                reverse("api:photo-thumbnail", args=[pk]),
                is_negative=True,
            )
            for pk in self.exclude_examples
        ]

    def summary(self) -> list[str]:
        count = len(self.exclude_examples)
        return ["not like one photo" if count == 1 else f"not like {count} photos"]

    def resolve(self, draft: Draft) -> Terms:
        own = ExampleSignatures(draft.user, self.exclude_examples)
        points = draft.scope.space.place(own.vectors())
        return Terms(
            mask=~draft.snapshot.of(own.photo_ids),
            cues=[CounterExamples(points, draft.pins().shares())] if len(points) else [],
            visible={"exclude_examples": own.photo_ids},
        )
