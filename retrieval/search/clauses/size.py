"""How many megapixels a photo has."""

from dataclasses import dataclass
from typing import Any, Self

from django.contrib.auth.models import User

from retrieval.search import fields
from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Terms


@dataclass(frozen=True)
class Size(Clause):
    min_megapixels: float | None = None
    max_megapixels: float | None = None

    api_fields = {
        "min_megapixels": fields.Number(1000, label="Megapixels, at least", required=False),
        "max_megapixels": fields.Number(1000, label="Megapixels, at most", required=False),
    }

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        fields.check_order(
            given, "min_megapixels", "max_megapixels", "This is less than the least."
        )
        return cls(**given)

    def describe(self, name: str) -> str:
        return f"At {'least' if name == 'min_megapixels' else 'most'} {getattr(self, name):g} MP"

    def resolve(self, draft: Draft) -> Terms:
        least, most = self.min_megapixels, self.max_megapixels
        return Terms(mask=draft.photos_where(megapixels__gte=least, megapixels__lte=most))
