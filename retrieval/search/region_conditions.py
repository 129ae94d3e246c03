"""The small language of region keywords: "sky at the top, no water"."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from django.core.exceptions import ValidationError

from gallery.text import fold

JOINERS = re.compile(r"[+,&]|\s(?:and|but)\s|\s(?=without\s|-)")
AREA = re.compile(r"(?:at least|over|>=?|≥)?\s*(?<!\d)(\d++(?:\.\d++)?)\s*%")
CONDITION = re.compile(
    r"(?P<absent>(?:no|not|without)\s+|-\s*)?(?P<keyword>.+?)"
    r"(?:\s+(?:(?:at|on|in)\s+)?(?:the\s+)?(?P<place>top|bottom|left|right|centre|center|middle))?"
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


def region_conditions(typed: str, keywords: Collection[str] | None = None) -> list[RegionCondition]:
    """Checked against `keywords`, if given. "sand" and "rock" each mean "sand/rock"."""
    names = {part: name for name in keywords or () for part in name.split("/")} | {
        name: name for name in keywords or ()
    }
    conditions = []
    for part in filter(None, map(str.strip, JOINERS.split(fold(typed)))):
        area = AREA.search(part)
        found = CONDITION.fullmatch(" ".join(AREA.sub(" ", part).split()))
        keyword = re.sub(r"\s*[/\\]\s*", "/", found["keyword"]) if found else ""
        if not found or (keywords is not None and keyword not in names):
            raise ValidationError(
                {
                    "regions": (
                        f"“{part}” names no region keyword. They are {', '.join(keywords or ())}."
                    )
                }
            )
        if area and float(area[1]) > 100:
            raise ValidationError({"regions": f"“{part}” asks for more than the whole photo."})
        place = found["place"] or ""
        conditions.append(
            RegionCondition(
                keyword=names.get(keyword, keyword),
                absent=bool(found["absent"]),
                area=round(float(area[1]), 2) / 100 if area else 0,
                place=place if place in {"", *PLACES} else "centre",
            )
        )
    return conditions
