"""Finds the photos that the rows of a file may mean, among those the user can see."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User

from gallery import access
from gallery.batches import among
from gallery.models import Album, ImportItem, Photo, Word
from gallery.services.naming import rarest
from gallery.text import fold, words

# Any of "photo", "sha256" and "filename".
Row = Mapping[str, str]


class PhotoFinder:
    def __init__(self, user: User, album: Album | None, rows: Sequence[Row]) -> None:
        ids = access.visible_ids(user, _candidates(rows))
        if album:
            ids = among(album.memberships.values_list("photo", flat=True), ids, "photo")
        self.ids = set(map(str, ids))
        self.by_digest: dict[str, set[int]] = defaultdict(set)
        self.by_name: dict[str, set[int]] = defaultdict(set)
        for pk, digest, name, others in among(
            Photo.objects.values_list("pk", "sha256", "filename", "other_names"), ids
        ):
            self.by_digest[digest].add(pk)
            for alias in (name, *others):
                self._learn(pk, alias)
        albums = {album.pk} if album else set(access.albums(user).values_list("pk", flat=True))
        for pk, path, album_id in among(
            ImportItem.objects.values_list("photo", "path", "batch__album"), ids, "photo"
        ):
            if album_id in albums:
                self._learn(pk, path)

    def named(self, path: str) -> set[int]:
        """By the longest tail of `path` that is known. The extension may be left off."""
        return next((self.by_name[tail] for tail in _tails(path) if tail in self.by_name), set())

    def in_row(self, row: Row) -> set[int]:
        """An id only narrows what the other cells say, since it differs between sites."""
        by_id = {int(_number(row))} if _number(row) in self.ids else set()
        if "sha256" in row:
            found = self.by_digest.get(row["sha256"].lower(), set())
        elif "filename" in row:
            found = self.named(row["filename"])
        else:
            return by_id | self.named(row.get("photo", ""))
        return found & by_id or found

    def _learn(self, pk: int, path: str) -> None:
        for tail in _tails(path):
            self.by_name[tail].add(pk)
            self.by_name[tail.rpartition(".")[0] or tail].add(pk)


def _candidates(rows: Sequence[Row]) -> set[int]:
    """Through indexes, so that a short file is quick in a large library."""
    numbers = {
        int(number) for number in map(_number, rows) if number.isdecimal() and len(number) < 16
    }
    digests = {row["sha256"].lower() for row in rows if "sha256" in row}
    names = {
        _tails(row.get("filename") or row.get("photo", ""))[-1]
        for row in rows
        if "sha256" not in row
    }
    clues = {rarest(words(name.rpartition(".")[0]) or words(name) or [""]) for name in names}
    by_digest = among(Photo.objects.values_list("pk", flat=True), digests, "sha256")
    return {
        *numbers,
        *by_digest,
        *among(Word.objects.values_list("photo", flat=True), clues, "word"),
    }


def _number(row: Row) -> str:
    return row.get("photo", "").removesuffix(".0")


def _tails(path: str) -> list[str]:
    parts = fold(path).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
