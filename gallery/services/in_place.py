"""Keeps an album in step with a folder that is indexed where it lies."""

import os
from collections.abc import Iterable
from pathlib import Path

from gallery.batches import among, batches
from gallery.models import Album, LinkedFile, Photo
from gallery.services import albums
from gallery.services.sources import Incoming


class Mirror:
    """What the album knew of `root` before this run."""

    def __init__(self, album: Album, root: Path) -> None:
        self.album, self.root = album, root
        links = ((Path(os.fsdecode(bytes(link.path))), link) for link in album.links.all())
        self.links = [(path, link) for path, link in links if path.is_relative_to(root)]

    def changed(self, files: Iterable[Incoming]) -> list[Incoming]:
        """Those that are new, or differ in size or time."""
        current = {path for path, link in self.links if _is_current(path, link)}
        return [file for file in files if file.link not in current]

    def drop_stale(self) -> tuple[int, int]:
        """Photos whose files were deleted or edited leave the album. Counts them, and those
        offline.
        """
        stale = [(path, link) for path, link in self.links if not _is_current(path, link)]
        gone = [link for path, link in stale if not self._is_offline(path, link)]
        photo_ids = {link.photo_id for link in gone}
        for batch in batches(link.pk for link in gone):
            LinkedFile.objects.filter(pk__in=batch).delete()
        photo_ids -= set(
            among(self.album.links.values_list("photo", flat=True), photo_ids, "photo")
        )
        leaving = among(Photo.objects.filter(stored=False).values_list("pk", flat=True), photo_ids)
        albums.remove(self.album, leaving)
        return len(leaving), len(stale) - len(gone)

    def _is_offline(self, path: Path, link: LinkedFile) -> bool:
        """An unplugged drive leaves an empty mount point, or a path on another device."""
        try:
            if path.exists():
                return False
            nearest = next(parent for parent in path.parents if parent.exists())
            elsewhere = str(nearest.stat().st_dev) != link.device
            return elsewhere or not nearest.is_relative_to(self.root) or not any(nearest.iterdir())
        except OSError:
            return True


def _is_current(path: Path, link: LinkedFile) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return (stat.st_size, stat.st_mtime_ns) == (link.size, link.modified_ns)
