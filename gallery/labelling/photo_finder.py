"""Finds the photo that a row of a file means, among those the user can see. It never guesses."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, product

from django.contrib.auth.models import User

from gallery import access, limits, terms, text_index
from gallery.batches import among, batches
from gallery.labelling import tool_paths
from gallery.models import Album, ImportItem, Passage, Photo
from gallery.text import fold, words

# Any of "photo", "sha256" and "filename".
Row = Mapping[str, str]
# The folders of a path, and its file's name.
Parts = tuple[str, ...]


class UnclearError(Exception):
    """The message says why no one photo is meant."""


class PhotoFinder:
    def __init__(self, user: User, album: Album | None, rows: Sequence[Row]) -> None:
        ids = access.visible_ids(user, _candidates(rows))
        if album:
            ids = among(album.memberships.values_list("photo", flat=True), ids, "photo")
        self.ids = set(map(str, ids))
        self.by_digest: dict[str, set[int]] = defaultdict(set)
        # By a whole path that a photo came under, and by any tail of one.
        self.by_path: dict[Parts, set[int]] = defaultdict(set)
        self.by_tail: dict[Parts, set[int]] = defaultdict(set)
        self.folders_given: dict[int, Parts] = {}
        self.by_upload_name: dict[str, set[int]] = defaultdict(set)
        # By a path less its top folder, which is the one that was dropped: each photo's top.
        self.by_inner_path: dict[Parts, dict[int, str]] = defaultdict(dict)
        # Where the file has each top folder, and those of them that it calls something else.
        self.tops: dict[str, set[Parts]] = defaultdict(set)
        self.renamed_tops: dict[str, Parts] = {}

        albums = set(access.albums(user).values_list("pk", flat=True))
        albums.update(Album.objects.filter(owner=user).values_list("pk", flat=True))
        arrivals = ImportItem.objects.values_list("photo", "path", "imported_in__album")
        known = {
            (pk, _parts(path)) for pk, path, at in among(arrivals, ids, "photo") if at in albums
        }
        placed = {(pk, path[-1]) for pk, path in known}
        photos = Photo.objects.values_list("pk", "sha256", "filename", "other_names")
        for pk, digest, name, others in among(photos, ids):
            self.by_digest[digest].add(pk)
            bare = map(_parts, (name, *others))
            known.update((pk, path) for path in bare if (pk, path[-1]) not in placed)
        for pk, path in known:
            self.by_upload_name[tool_paths.as_uploaded(path[-1])].add(pk)
            if len(path) > 1:
                self.by_inner_path[path[1:]][pk] = path[0]
            for spelt in (path, (*path[:-1], path[-1].rpartition(".")[0] or path[-1])):
                self.by_path[spelt].add(pk)
                for tail in _tails(spelt):
                    self.by_tail[tail].add(pk)

    def named(self, path: str) -> set[int]:
        """Those whose path ends with `path`, or else the reverse. The extension may be left off."""
        parts = _parts(path)
        shorter = (self.by_path[tail] for tail in _tails(parts) if tail in self.by_path)
        names = (tool_paths.as_uploaded(fold(name)) for name in tool_paths.upload_names(path))
        uploads = (self.by_upload_name[name] for name in names if name in self.by_upload_name)
        return self.by_tail.get(parts) or next(chain(shorter, uploads), set())

    def in_row(self, row: Row, categories: Sequence[str] = ()) -> int:
        """Every cell must agree, but for an id that a checksum shows to be another site's."""
        cell, path = row.get("photo", ""), row.get("filename", "")
        by_id = {int(_number(row))} if _number(row) in self.ids else set()
        if cell and not _number(row).isdecimal():
            if path and self.named(cell) != self.named(path):
                raise UnclearError(f"“{cell}” and “{path}” are not the same photo")
            path = path or cell
        if "sha256" in row:
            if not (found := self.by_digest.get(row["sha256"].lower())):
                raise UnclearError(f"no photo has the checksum of “{path or row['sha256']}”")
            if path and not (found := found & self._possibly_named(path)):
                raise UnclearError(f"the photo with this checksum is not called “{path}”")
        elif path:
            found = self.named(path) or self._under_another_top(path, categories)
            if found and by_id and not by_id <= found:
                raise UnclearError(f"photo {cell} is not called “{path}”; drop the wrong column")
        else:
            found, by_id = by_id | self.named(cell), set()
        photo = self._only(found & by_id or found, path or cell or row.get("sha256", ""))
        if path and "sha256" not in row and not tool_paths.upload_names(path):
            self._check_folders(photo, path)
            self._check_top(photo, path)
        return photo

    def _tops_of(self, path: str) -> Iterator[tuple[int, str, Parts]]:
        """The photos that it fits below their top folder: each with that, and the file's own."""
        parts = _parts(path)
        for start in range(1, len(parts)):
            for photo, top in self.by_inner_path.get(parts[start:], {}).items():
                yield photo, top, parts[:start]

    def _under_another_top(self, path: str, categories: Sequence[str]) -> set[int]:
        """A full path is another machine's, where the folder that was dropped has its own name.

        A folder that is named for the row's category is no such place: it tells photos apart.
        """
        if not tool_paths.is_full(path):
            return set()
        return {
            photo
            for photo, _, theirs in self._tops_of(path)
            if not any(_is_named_for(theirs[-1], fold(name)) for name in categories)
        }

    def _check_top(self, photo: int, path: str) -> None:
        """A folder that the file calls something else cannot be two of the file's."""
        if not tool_paths.is_full(path):
            return
        is_renamed = not self.named(path)
        for top, theirs in ((top, at) for pk, top, at in self._tops_of(path) if pk == photo):
            if is_renamed:
                self.renamed_tops.setdefault(top, theirs)
            if is_renamed or theirs[-1] == top:
                self.tops[top].add(theirs)
            if top in self.renamed_tops and len(self.tops[top]) > 1:
                raise UnclearError(
                    f"“{path}” and an earlier row are in different folders, yet both photos "
                    f"are in “{top}”"
                )

    def _possibly_named(self, path: str) -> set[int]:
        parts = _parts(path)
        shorter = (self.by_path.get(tail, set()) for tail in _tails(parts))
        return self.by_tail.get(parts, set()).union(*shorter)

    def _only(self, found: set[int], shown: str) -> int:
        if len(found) > 1:
            raise UnclearError(
                f"{len(found)} photos are called “{shown}”; add its folder, or choose an album"
            )
        if not found:
            elsewhere = "; one of that name is in another folder" * (
                _parts(shown)[-1:] in self.by_tail
            )
            raise UnclearError(f"no photo is called “{shown}”{elsewhere}")
        return min(found)

    def _check_folders(self, photo: int, path: str) -> None:
        """A photo that came without its folders cannot be in two that the file tells apart."""
        if (parts := _parts(path)) not in self.by_tail:
            folders, earlier = parts[:-1], self.folders_given.setdefault(photo, parts[:-1])
            if any(a != b for a, b in zip(folders[::-1], earlier[::-1], strict=False)):
                raise UnclearError(
                    f"“{path}” is also given in “{'/'.join(earlier)}”; only one photo has that name"
                )


def _candidates(rows: Sequence[Row]) -> set[int]:
    """Through indexes, so that a short file is quick in a large library."""
    numbers = {
        int(number) for number in map(_number, rows) if number.isdecimal() and len(number) < 16
    }
    digests = {row["sha256"].lower() for row in rows if "sha256" in row}
    paths = {row.get("filename") or row.get("photo", "") for row in rows if "sha256" not in row}
    names = {name for path in paths for name in (_parts(path)[-1], *tool_paths.upload_names(path))}
    clues = set(filter(None, map(_clue, names)))
    by_digest = among(Photo.objects.values_list("pk", flat=True), digests, "sha256")
    by_name = (
        text_index.matching([batch]).filter(kind=Passage.Kind.NAME).values_list("photo", flat=True)
        for batch in batches(clues)
    )
    return {*numbers, *by_digest, *chain.from_iterable(by_name)}


def _clue(name: str) -> str:
    """Probably its rarest term: a number, or else the longest."""
    found = terms.asked(name.rpartition(".")[0]) or terms.asked(name)
    return max(found, key=lambda term: (not term.isalpha(), len(term)), default="")


def _number(row: Row) -> str:
    return row.get("photo", "").removesuffix(".0")


def _is_named_for(folder: str, category: str) -> bool:
    """As “buses” and “03 bus” are for “bus”."""
    return any(
        one.startswith(other) or other.startswith(one)
        for one, other in product(words(folder), words(category))
        if one == other or min(len(one), len(other)) > 2
    )


@lru_cache(maxsize=16)  # Each check of a row asks again.
def _parts(path: str) -> Parts:
    parts = fold(tool_paths.plain(path)[-limits.PATH_LENGTH :]).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in {"", "."})[-limits.PATH_DEPTH :] or ("",)


def _tails(parts: Parts) -> list[Parts]:
    """The longest first."""
    return [parts[start:] for start in range(len(parts))]
