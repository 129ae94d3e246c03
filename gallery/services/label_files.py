"""Labels to and from CSV."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from gallery import limits, spreadsheets
from gallery.batches import batches
from gallery.models import Album, Category
from gallery.services import labels
from gallery.services.photo_finder import PhotoFinder, UnclearError
from gallery.text import fold, words

HEADINGS = {
    # Not "id": other tools number their rows under that heading.
    "photo": ["photo", "photo id"],
    "sha256": ["sha256"],
    "filename": [
        "filename",
        "file name",
        "file",
        "image",
        "image name",
        "path",
        "file path",
        "filepath",
        "image path",
        "name",
        "picture",
    ],
    "category": ["category", "label", "class", "category name"],
    "belongs": ["belongs", "verdict"],
}
FIELDS = {heading: name for name, headings in HEADINGS.items() for heading in headings}
# Counters that may happen to hold nothing but 0 and 1.
NUMBERING = {"", "id", "index", "no", "nr", "number", "row", "annotator"}
YES = {"", "yes", "y", "true", "1", "wahr", "vrai"}
NO = {"no", "n", "false", "0", "not", "falsch", "faux"}

_reading = threading.Lock()  # One file at a time, since the largest takes 400 MB.


def export(user: User, album: Album | None) -> Iterator[bytes]:
    def lines() -> Iterator[list[object]]:
        yield ["photo", "filename", "category", "belongs", "labelled_by", "labelled_at", "sha256"]
        visible = labels.visible_labels(user, album)
        # A query for each batch, so that a slow download holds nothing open, and loses access.
        for batch in batches(sorted(set(visible.values_list("photo", flat=True)))):
            rows = visible.filter(photo__in=batch).select_related("photo", "category", "user")
            for label in rows.order_by("photo", "category__folded"):
                yield [
                    label.photo_id,
                    label.photo.filename,
                    label.category.name,
                    "yes" if label.belongs else "no",
                    label.user and label.user.username,
                    label.at.isoformat(timespec="seconds"),
                    label.photo.sha256,
                ]

    return spreadsheets.write(lines())


@dataclass
class Plan:
    """What a file would do."""

    verdicts: dict[tuple[int, str], bool] = field(default_factory=dict)  # by folded category name
    names: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def new_categories(self) -> list[str]:
        known = set(Category.objects.values_list("folded", flat=True))
        return sorted(name for folded, name in self.names.items() if folded not in known)


def plan(user: User, album: Album | None, file: IO[bytes]) -> Plan:
    with _reading:
        rows, answers = _read(file.read())
        result = Plan(
            problems=[
                f"The column “{heading}” holds yes and no. Call it “belongs” if it says whether "
                "the photo is in the category, and remove it if not."
                for heading in answers
            ]
        )
        finder = PhotoFinder(user, album, list(rows.values()))
        for line, cells in rows.items():
            try:
                _plan_row(result, finder.in_row(cells), cells)
            except UnclearError as error:
                result.problems.append(f"Line {line}: {str(error)[:500]}.")
    return result


def _read(data: bytes) -> tuple[dict[int, dict[str, str]], list[str]]:
    """The rows by line, and the headings of unknown columns that may reverse what those say."""
    rows, denying, other = {}, set(), set()
    required = [{"photo", "filename", "sha256"}, {"category"}]
    for row in spreadsheets.read(data, _field_of, required):
        rows[row.line] = row.cells
        for heading, cell in row.ignored.items():
            if (answer := cell.casefold()) in NO:
                denying.add(heading)
            elif answer not in YES:
                other.add(heading)
    if any("belongs" in cells for cells in rows.values()):
        return rows, []
    return rows, sorted(each for each in denying - other if ["", *words(each)][-1] not in NUMBERING)


def _field_of(heading: str) -> str:
    return FIELDS.get(heading) or ("belongs" if heading.startswith("belongs ") else "")


def _plan_row(result: Plan, photo: int, cells: dict[str, str]) -> None:
    shown = cells.get("filename") or cells.get("photo") or cells.get("sha256", "")
    category, answer = cells.get("category", ""), fold(cells.get("belongs", ""))
    if not 0 < len(category) <= limits.TAG_LENGTH:
        raise UnclearError(f"“{shown}” needs a category of at most {limits.TAG_LENGTH} characters")
    if answer not in YES | NO:
        raise UnclearError(f"“{answer}” is neither yes nor no")
    if result.verdicts.setdefault((photo, fold(category)), answer in YES) != (answer in YES):
        raise UnclearError(f"an earlier row says the opposite of “{shown}” and “{category}”")
    result.names.setdefault(fold(category), category)


def apply(user: User, planned: Plan) -> int:
    if planned.problems:
        raise ValidationError({"file": planned.problems[:100]})
    with transaction.atomic():
        ids = {folded: labels.category_named(name).pk for folded, name in planned.names.items()}
        verdicts = {
            (photo, ids[name]): verdict for (photo, name), verdict in planned.verdicts.items()
        }
        return labels.record(user, verdicts, f"{len(verdicts)} labelled from a file")
