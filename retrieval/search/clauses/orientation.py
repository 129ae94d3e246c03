"""Whether a photo is wider than it is high."""

from dataclasses import dataclass

from django.db.models import F
from rest_framework import serializers

from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Terms

# By how the width compares with the height.
LOOKUPS = {"landscape": "width__gt", "portrait": "width__lt", "square": "width"}


@dataclass(frozen=True)
class Orientation(Clause):
    orientation: str = ""

    api_fields = {
        "orientation": serializers.ChoiceField(
            [(name, name.capitalize()) for name in LOOKUPS], label="Orientation", required=False
        )
    }

    def describe(self, name: str) -> str:
        return self.orientation.capitalize()

    def summary(self) -> list[str]:
        return [self.orientation]

    def resolve(self, draft: Draft) -> Terms:
        return Terms(mask=draft.photos_where(**{LOOKUPS[self.orientation]: F("height")}))
