"""A rough painting of where the colours go."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from rest_framework import serializers

from retrieval.engine.components import layout
from retrieval.engine.ranking import colours
from retrieval.search.clause import Chip, Clause
from retrieval.search.clauses.colours import HEX_COLOUR, NAMES, rgb
from retrieval.search.draft import Draft, Terms


@dataclass(frozen=True)
class Sketch(Clause):
    sketch: Sequence[str | None] = ()

    api_fields = {
        "sketch": serializers.ListField(
            child=serializers.RegexField(HEX_COLOUR, allow_null=True),
            min_length=layout.SIDE**2,
            max_length=layout.SIDE**2,
            required=False,
            help_text="An 8 × 8 grid, row by row; null where anything will do.",
        )
    }
    template = "search/clauses/sketch.html"

    def chips(self, user: User) -> list[Chip]:
        return [Chip("Sketch", "sketch")]

    def summary(self) -> list[str]:
        return ["by sketch"]

    def choices(self, user: User) -> Any:
        return {"brushes": NAMES, "painted": json.dumps(self.sketch) if self.sketch else ""}

    def resolve(self, draft: Draft) -> Terms:
        cells = [rgb(cell) if cell else None for cell in self.sketch]
        return Terms(cues=[colours.Sketch(cells, draft.scope.space)] if any(self.sketch) else [])
