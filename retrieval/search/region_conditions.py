"""The small language of region keywords: "sky at the top, no water"."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from gallery.text import fold

JOINERS = re.compile(r"[+,&]|\s(?:and|but)\s")
NEGATIONS = re.compile(r"\s(?=without\s|-)")
ABSENT = re.compile(r"(?:no|not|without)\s+|-\s*")
AREA = re.compile(r"(?:\bat least|\bover|>=?|≥)?\s*(?<!\d)(\d++(?:\.\d++)?)\s*%")
PLACED = re.compile(
    r"(?P<keyword>.+?)\s+(?:(?:at|on|in)\s+)?(?:the\s+)?"
    r"(?P<place>top|bottom|left|right|centre|center|middle)"
)
# Whatever makes a keyword more than a word has one of these.
QUALIFIER = re.compile(
    r"[-+%]|\b(?:no|not|without|top|bottom|left|right|centre|center|middle)\b", re.IGNORECASE
)
# Bounds on a keyword's centre of mass.
PLACES = {
    "top": {"y__lt": 0.4},
    "bottom": {"y__gt": 0.6},
    "left": {"x__lt": 0.4},
    "right": {"x__gt": 0.6},
    "centre": {"x__gt": 0.3, "x__lt": 0.7, "y__gt": 0.3, "y__lt": 0.7},
}


@dataclass(frozen=True)
class RegionCondition:
    keyword: str
    absent: bool = False
    area: float = 0
    place: str = ""

    def __str__(self) -> str:
        place = f" at the {self.place}" if self.place else ""
        return (
            "no " * self.absent
            + self.keyword
            + place
            + (f" {100 * self.area:g}%" if self.area else "")
        )


def region_conditions(typed: str, keywords: Collection[str]) -> list[RegionCondition]:
    """A keyword is read whole before any of it is taken for a place or a negation.

    "sand" and "rock" each mean "sand/rock".
    """
    names = {part: name for name in keywords for part in _slashed(name).split("/") if part}
    names |= {_slashed(name): name for name in keywords} | {name: name for name in keywords}
    conditions = []
    for phrase in filter(None, map(str.strip, JOINERS.split(fold(typed)))):
        for part in [phrase] if _condition(phrase, names) else NEGATIONS.split(phrase):
            if not (condition := _condition(part, names)):
                raise _refusal(f"“{part}” names no region keyword. They are {', '.join(keywords)}.")
            if condition.area > 1:
                raise _refusal(f"“{part}” asks for more than the whole photo.")
            conditions.append(condition)
    return conditions


def is_searchable(keyword: str) -> bool:
    """Whether a search can name it, alone and in a place, and so name nothing else."""
    wanted = [RegionCondition(keyword), RegionCondition(keyword, place="top")]
    try:
        is_read = region_conditions(", ".join(map(str, wanted)), [keyword]) == wanted
    except ValidationError:
        return False
    sounds_placed = any(keyword.endswith(f" at the {place}") for place in PLACES)
    return is_read and not (sounds_placed or " without " in keyword)


def _condition(phrase: str, names: Mapping[str, str]) -> RegionCondition | None:
    def known(text: str) -> str | None:
        return names.get(text) or names.get(_slashed(text))

    area = round(float(found[1]), 2) / 100 if (found := AREA.search(phrase)) else 0
    text = " ".join(AREA.sub(" ", phrase).split())
    if absent := ABSENT.match(text):
        text = text[absent.end() :]
    if keyword := known(text):
        return RegionCondition(keyword, bool(absent), area)
    if (placed := PLACED.fullmatch(text)) and (keyword := known(placed["keyword"])):
        place = placed["place"] if placed["place"] in PLACES else "centre"
        return RegionCondition(keyword, bool(absent), area, place)
    return None


def _slashed(text: str) -> str:
    return "/".join(part.strip() for part in text.replace("\\", "/").split("/"))


def _refusal(cause: str) -> ValidationError:
    return ValidationError({"regions": cause})
