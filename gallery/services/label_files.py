"""Labels to and from CSV."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from gallery import access, limits, spreadsheets
from gallery.models import Album, Category, ImportItem
from gallery.services import labels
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


class PhotoFinder:
    """Finds the photos that a row of a file may mean, among those the user can see."""

    def __init__(self, user: User, album: Album | None) -> None:
        photos = access.photos(user).filter(**{"memberships__album": album} if album else {})
        self.by_id: set[str] = set()
        self.by_digest: dict[str, set[int]] = defaultdict(set)
        self.by_name: dict[str, set[int]] = defaultdict(set)
        for pk, digest, name, others in photos.values_list(
            "pk", "sha256", "filename", "other_names"
        ):
            self.by_id.add(str(pk))
            self.by_digest[digest].add(pk)
            for alias in (name, *others):
                self._learn(pk, alias)
        arrivals = ImportItem.objects.filter(
            batch__album__in=[album] if album else access.albums(user)
        )
        for pk, path in arrivals.exclude(folder="").values_list("photo", "path"):
            if str(pk) in self.by_id:
                self._learn(pk, path)

    def named(self, path: str) -> set[int]:
        """By the longest tail of `path` that is known. The extension may be left off."""
        return next((self.by_name[tail] for tail in _tails(path) if tail in self.by_name), set())

    def in_row(self, cells: dict[str, str]) -> set[int]:
        """An id only narrows what the other cells say, since it differs between sites."""
        number = cells.get("photo", "").removesuffix(".0")
        by_id = {int(number)} if number in self.by_id else set()
        if "sha256" in cells:
            found = self.by_digest.get(cells["sha256"].lower(), set())
        elif "filename" in cells:
            found = self.named(cells["filename"])
        else:
            return by_id | self.named(number)
        return found & by_id or found

    def _learn(self, pk: int, path: str) -> None:
        for tail in _tails(path):
            self.by_name[tail].add(pk)
            self.by_name[tail.rpartition(".")[0] or tail].add(pk)


def _tails(path: str) -> list[str]:
    parts = fold(path).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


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
    finder, result = PhotoFinder(user, album), Plan()
    columns = {heading: name for name, headings in HEADINGS.items() for heading in headings}
    for line, cells in spreadsheets.read(
        data, columns, [{"photo", "filename", "sha256"}, {"category"}]
    ):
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
