"""Labels to and from CSV."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from gallery import limits, spreadsheets
from gallery.models import Album, Category
from gallery.services import labels
from gallery.services.photo_finder import PhotoFinder
from gallery.text import fold

HEADINGS = {
    "photo": ["photo", "photo id", "id"],
    "sha256": ["sha256"],
    "filename": [
        "filename",
        "file name",
        "file",
        "image",
        "image name",
        "path",
        "file path",
        "name",
        "picture",
    ],
    "category": ["category", "label", "class", "category name"],
    "belongs": ["belongs", "verdict"],
}
YES = {"", "yes", "y", "true", "1", "wahr", "vrai"}
NO = {"no", "n", "false", "0", "not", "falsch", "faux"}


def export(user: User, album: Album | None) -> Iterator[bytes]:
    rows = labels.visible_labels(user, album).order_by("photo", "category__folded")
    values = rows.values_list(
        "photo",
        "photo__filename",
        "category__name",
        "belongs",
        "user__username",
        "at",
        "photo__sha256",
    )

    def lines() -> Iterator[list[object]]:
        yield ["photo", "filename", "category", "belongs", "labelled_by", "labelled_at", "sha256"]
        for photo, name, category, belongs, author, at, digest in values.iterator(5000):
            yield [
                photo,
                name,
                category,
                "yes" if belongs else "no",
                author,
                at.isoformat(timespec="seconds"),
                digest,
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


def plan(user: User, album: Album | None, data: bytes) -> Plan:
    result = Plan()
    columns = {heading: name for name, headings in HEADINGS.items() for heading in headings}
    rows = list(spreadsheets.read(data, columns, [{"photo", "filename", "sha256"}, {"category"}]))
    finder = PhotoFinder(user, album, [cells for _, cells in rows])
    for line, cells in rows:
        shown = cells.get("filename") or cells.get("photo") or cells.get("sha256", "")
        category, answer = cells.get("category", ""), fold(cells.get("belongs", ""))
        found = finder.in_row(cells)
        if not found:
            problem = f"no photo is called “{shown}”"
        elif len(found) > 1:
            problem = (
                f"{len(found)} photos are called “{shown}”; add its folder, or choose an album"
            )
        elif not 0 < len(category) <= limits.TAG_LENGTH:
            problem = f"“{shown}” needs a category of at most {limits.TAG_LENGTH} characters"
        elif answer not in YES | NO:
            problem = f"“{answer}” is neither yes nor no"
        elif result.verdicts.setdefault((min(found), fold(category)), answer in YES) != (
            answer in YES
        ):
            problem = f"an earlier row says the opposite of “{shown}” and “{category}”"
        else:
            result.names.setdefault(fold(category), category)
            continue
        result.problems.append(f"Line {line}: {problem}.")
    return result


def apply(user: User, planned: Plan) -> int:
    if planned.problems:
        raise ValidationError({"file": planned.problems[:100]})
    with transaction.atomic():
        ids = {folded: labels.category_named(name).pk for folded, name in planned.names.items()}
        verdicts = {
            (photo, ids[name]): verdict for (photo, name), verdict in planned.verdicts.items()
        }
        return labels.record(user, verdicts, f"{len(verdicts)} labelled from a file")
