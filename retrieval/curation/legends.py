"""The legend of a set of masks: which class number means which keyword."""

import re
from itertools import pairwise

from django.core.exceptions import ValidationError

from gallery.text import fold

LINE_LENGTH = 1000
# A quoted name, or else anything between separators.
CELL = re.compile(r"""["“][^"“”]*["”]|[^\s,;:=|"“”()\[\]{}]+""")
NUMBER = re.compile(r"[-+]?\d+(?:\.\d*)?")
NUMBERS = re.compile(r"[-+\d.,\s()\[\]]+")
CLASS_NUMBER = re.compile(r"#?(\d{1,5})(\.0*)?")
NAMED_COLOUR = re.compile(r"#[0-9a-f]{6,8}|rgba?", re.IGNORECASE)


def read(legend: str) -> dict[int, str]:
    """Lines of a number and a keyword, perhaps with a colour. One with no number is a heading."""
    classes: dict[int, str] = {}
    for place, line in enumerate(legend.splitlines(), 1):
        if len(line) > LINE_LENGTH:
            raise _refusal(place, f"is longer than {LINE_LENGTH:,} characters")
        if entry := _entry(line, place, is_first=not classes):
            number, name = entry
            if fold(classes.setdefault(number, name)) != fold(name):
                raise ValidationError({"legend": f"Class {number} has two keywords."})
    if not classes:
        raise ValidationError({"legend": "Give one class per line, as in “28 sky”."})
    return classes


def _entry(line: str, place: int, is_first: bool) -> tuple[int, str] | None:
    cells = [cell for cell in CELL.finditer(line) if any(map(str.isalnum, cell[0]))]
    if not cells or not (found := CLASS_NUMBER.fullmatch(_text(cells[0]))):
        # A title above the classes may hold a number, but one among them is a class gone wrong.
        if any(NUMBER.fullmatch(_text(cell)) for cell in cells[: 1 if is_first else None]):
            raise _refusal(place, "must start with a whole number from 0, as in “28 sky”")
        return None
    rest = [cell for cell in cells[1:] if not NAMED_COLOUR.fullmatch(_text(cell))]
    numbers = [cell for cell in rest if NUMBERS.fullmatch(_text(cell))]
    words = [cell for cell in rest if not NUMBERS.fullmatch(_text(cell))]
    if not words:
        raise _refusal(place, "has no keyword")
    channels = sum(len(NUMBER.findall(cell[0])) for cell in numbers)
    if channels not in {0, 3, 4} or rest not in (words + numbers, numbers + words):
        raise _refusal(place, "has numbers that are no colour. Quote a keyword that holds one")
    if any(line[left.end() : right.start()].strip(" /-&+") for left, right in pairwise(words)):
        raise _refusal(place, "has several columns of words. Keep only the keyword's")
    name = _text(words[0]) if len(words) == 1 else line[words[0].start() : words[-1].end()]
    return int(found[1]), name.strip("'\"“”")


def _text(cell: re.Match[str]) -> str:
    return cell[0].strip("'\"“” ")


def _refusal(place: int, cause: str) -> ValidationError:
    return ValidationError({"legend": f"Line {place} {cause}."})
