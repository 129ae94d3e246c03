"""Colours that a photo should have much of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.contrib.auth.models import User
from PIL.ImageColor import getrgb
from rest_framework import serializers

from retrieval import limits
from retrieval.engine.hues import Colour
from retrieval.engine.ranking.colours import Palette
from retrieval.engine.ranking.words import Words
from retrieval.search.clause import Chip, Clause
from retrieval.search.draft import Draft, Terms
from retrieval.store import encoders

HEX_COLOUR = r"^#[0-9a-fA-F]{6}$"
NAMES = {
    "#d62828": "Red", "#f08019": "Orange", "#f2d230": "Yellow", "#8fbf45": "Light green",
    "#2f7d32": "Green", "#1fa5a0": "Teal", "#7db7e8": "Sky blue", "#2455c3": "Blue",
    "#7b3fa8": "Purple", "#ee82b4": "Pink", "#74492a": "Brown", "#d9bf94": "Sand",
    "#f5f5f5": "White", "#8c8c8c": "Grey", "#151515": "Black",
}  # fmt: skip


@dataclass(frozen=True)
class Colours(Clause):
    colours: Sequence[str] = ()

    api_fields = {
        "colours": serializers.ListField(
            child=serializers.RegexField(HEX_COLOUR), max_length=limits.COLOURS, required=False
        )
    }
    template = "search/clauses/colours.html"

    def chips(self, user: User) -> list[Chip]:
        return [Chip(NAMES.get(colour, colour), "colours", colour) for colour in self.colours]

    def summary(self) -> list[str]:
        return [" and ".join(NAMES.get(colour, colour) for colour in self.colours).lower()]

    def choices(self, user: User) -> dict[str, str]:
        return NAMES | {colour: colour for colour in self.colours if colour not in NAMES}

    def resolve(self, draft: Draft) -> Terms:
        space, colours = draft.scope.space, [*map(rgb, self.colours)]
        vectors = map(encoders.text_vector, map(_nearest_name, colours)) if draft.is_led else ()
        names = [Words(vector, draft.scope) for vector in vectors if vector is not None]
        return Terms(cues=[Palette(colours, space, names)])


def _nearest_name(colour: Colour) -> str:
    return NAMES[min(NAMES, key=lambda named: math.dist(rgb(named), colour))]


def rgb(colour: str) -> Colour:
    red, green, blue, *_ = getrgb(colour)
    return red, green, blue
