"""Labels to and from CSV."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import IO

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from gallery import limits, spreadsheets
from gallery.batches import batches
from gallery.labelling import labels
from gallery.labelling.photo_finder import PhotoFinder, UnclearError
from gallery.media import decoder
from gallery.models import Album, Category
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
    "folder": ["folder", "subfolder", "directory", "dir", "folder name"],
    "category": ["category", "label", "class", "category name"],
    "belongs": ["belongs", "verdict"],
}
FIELDS = {heading: name for name, headings in HEADINGS.items() for heading in headings}
# Counters that may happen to hold nothing but 0 and 1.
NUMBERING = {"", "id", "index", "no", "nr", "number", "row", "annotator"}
YES = {"", "yes", "y", "true", "1", "wahr", "vrai", "ja", "oui", "sí", "right", "correct"}
NO = {"no", "n", "false", "0", "not", "falsch", "faux", "nein", "non", "wrong", "incorrect"}
PROBLEMS_KEPT = 100
# Measured: a file's rows, and what it takes to look them up, against its size.
MEMORY_FACTOR = 8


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
    problems: list[str] = field(default_factory=list)  # the first few
    problem_count: int = 0

    def object_to(self, problem: str) -> None:
        self.problem_count += 1
        if len(self.problems) < PROBLEMS_KEPT:
            self.problems.append(problem)

    @property
    def new_categories(self) -> list[str]:
        known = set(Category.objects.values_list("folded", flat=True))
        return sorted(name for folded, name in self.names.items() if folded not in known)


def plan(user: User, album: Album | None, file: IO[bytes]) -> Plan:
    with decoder.holding(MEMORY_FACTOR * file.seek(0, io.SEEK_END)):
        file.seek(0)
        rows, problems = _read(file.read())
        result = Plan()
        for problem in problems:
            result.object_to(problem)
        finder = PhotoFinder(user, album, list(rows.values()))
        for line, cells in rows.items():
            try:
                _plan_row(result, finder.in_row(cells), cells)
            except UnclearError as error:
                result.object_to(f"Line {line}: {str(error)[:500]}.")
    return result


def _read(data: bytes) -> tuple[dict[int, dict[str, str]], list[str]]:
    """The rows by line, and what makes it unclear whether they say yes or no."""
    rows: dict[int, dict[str, str]] = {}
    columns: dict[str, Counter[str]] = defaultdict(Counter)
    required = [{"photo", "filename", "sha256"}, {"category"}]
    for row in spreadsheets.read(data, _field_of, required):
        cells = rows[row.line] = row.cells
        name = PureWindowsPath(cells.get("filename", ""))
        if "folder" in cells and len(name.parts) == 1:
            cells["filename"] = f"{cells['folder']}/{name}"
        for heading, cell in row.ignored.items():
            columns[heading][_answer(cell)] += 1
    answers = {_answer(cells.get("belongs", "")) for cells in rows.values()}
    if answers == {"yes", ""}:
        return rows, ["Some rows say yes under “belongs”, and the rest nothing. Fill those in."]
    return rows, [
        f"The column “{heading}” holds yes and no. Call it “belongs” if it says whether the "
        "photo is in the category, and remove it if not."
        for heading, said in columns.items()
        if answers == {""}
        and ["", *words(heading)][-1] not in NUMBERING
        and (said["no"] or said["0"])
        # Other numbers beside 0 make it a count; other words beside "no" are only doubts.
        and said["other"] <= (said.total() / 2 if said["no"] else 0)
    ]


def _answer(cell: str) -> str:
    if (text := cell.casefold()) in {"", "0"}:
        return text
    return "yes" if text in YES else "no" if text in NO else "other"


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
        raise ValidationError({"file": planned.problems})
    with transaction.atomic():
        ids = {folded: labels.category_named(name).pk for folded, name in planned.names.items()}
        verdicts = {
            (photo, ids[name]): verdict for (photo, name), verdict in planned.verdicts.items()
        }
        return labels.record(user, verdicts, f"{len(verdicts)} labelled from a file")
