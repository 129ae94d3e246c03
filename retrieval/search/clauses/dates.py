"""The days on which a photo was taken."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any, Self

from django.contrib.auth.models import User
from rest_framework import serializers

from retrieval.search import fields
from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Terms


@dataclass(frozen=True)
class Dates(Clause):
    taken_after: str = ""
    taken_before: str = ""

    api_fields = {
        "taken_after": serializers.DateField(
            label="Taken from", required=False, help_text="Inclusive."
        ),
        "taken_before": serializers.DateField(
            label="Taken until", required=False, help_text="Inclusive."
        ),
    }

    @classmethod
    def from_api(cls, user: User, given: dict[str, Any]) -> Self:
        fields.check_order(
            given, "taken_after", "taken_before", "The last day is before the first."
        )
        return cls(**{name: day.isoformat() for name, day in given.items()})

    def describe(self, name: str) -> str:
        return f"From {self.taken_after}" if name == "taken_after" else f"Until {self.taken_before}"

    def resolve(self, draft: Draft) -> Terms:
        first, last = _on(self.taken_after, time.min), _on(self.taken_before, time.max)
        return Terms(mask=draft.photos_where(taken_at__gte=first, taken_at__lte=last))


def _on(day: str, moment: time) -> datetime | None:
    return datetime.combine(date.fromisoformat(day), moment, UTC) if day else None
