from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import CommandError, CommandParser
from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone
from tqdm import tqdm

from gallery.batches import batches
from gallery.imaging.opening import UnreadableError
from gallery.management.base import LibraryCommand
from gallery.models import Album, Photo
from gallery.models.jobs import Status
from gallery.services import files, reports
from gallery.services.changes import changing, recount
from gallery.storage import ORIGINALS
from retrieval import shortlist
from retrieval.engine.features import SIZE
from retrieval.engine.signature import FULL_LAYOUT
from retrieval.models import Signature
from retrieval.services import indexing

# A younger file may belong to an upload that is about to be recorded.
STRAY_AGE = timedelta(days=1)


class Command(LibraryCommand):
    help = (
        "Finds what is missing or wrong, and repairs what can be rebuilt. It may run "
        "beside the site."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--checksums",
            action="store_true",
            help="also read every original, and compare its hash",
        )
        parser.add_argument("--rebuild-index", action="store_true")

    def handle(self, *_: Any, checksums: bool, rebuild_index: bool, **__: Any) -> None:
        stored = {folder: set(_names(folder)) for folder in files.FOLDERS}
        found = dict.fromkeys(["renditions remade", "originals offline"], 0)
        lost, keys = [], set()
        photos = Photo.objects.filter(erasing=False).order_by("pk")
        for photo in tqdm(
            photos.iterator(), "Checking", photos.count(), unit="photo", disable=None
        ):
            keys.add(photo.key)
            if checksums or photo.key not in stored[ORIGINALS]:
                try:
                    with files.open_original(photo) as file:
                        if checksums and files.digest(file) != photo.sha256:
                            lost.append(
                                f"Photo {photo.pk}, {photo.filename}: its original is damaged."
                            )
                except files.OfflineError:
                    found["originals offline"] += not photo.stored
                    lost += [
                        f"Photo {photo.pk}, {photo.filename}: its original is missing."
                    ] * photo.stored
            if photo.status == Status.READY and not all(
                photo.key in stored[kind] for kind in ("thumbnails", "working")
            ):
                with suppress(files.OfflineError, UnreadableError):
                    files.rendition(photo, "thumbnails")
                    files.rendition(photo, "working")
                    found["renditions remade"] += 1

        found["stray files removed"] = _remove_strays(stored, keys)
        found["signatures remade"] = _remake_signatures()
        with changing():
            found["album counts corrected"] = recount(Album.objects.all())
        if rebuild_index:
            shortlist.index().clear()
        shortlist.index().sync()
        self.stdout.write(
            f"Checked {len(keys)} photos: "
            + ", ".join(f"{count} {name}" for name, count in found.items())
            + "."
        )
        if lost:
            raise CommandError(
                "\n".join(
                    [*lost, "Restore these files from a backup, or upload a missing one again."]
                )
            )


def _names(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        for subfolder in default_storage.listdir(folder)[0]:
            yield from default_storage.listdir(f"{folder}/{subfolder}")[1]


def _remove_strays(stored: dict[str, set[str]], keys: set[str]) -> int:
    """Renditions only. An original that no photo claims may be all that is left of one."""
    strays = [
        files.name(folder, key)
        for folder, names in stored.items()
        if folder != ORIGINALS
        for key in names - keys
    ]
    old = [
        name
        for name in strays
        if default_storage.exists(name)
        and default_storage.get_modified_time(name) < timezone.now() - STRAY_AGE
    ]
    for name in old:
        default_storage.delete(name)
    return len(old)


def _remake_signatures() -> int:
    damaged = Signature.objects.alias(length=Length("vectors")).filter(
        ~Q(length=2 * SIZE), layout=FULL_LAYOUT
    )
    for batch in batches(list(damaged.values_list("pk", flat=True))):
        with changing(batch):
            Signature.objects.filter(pk__in=batch).delete()
    if count := reports.requeue(indexing.outdated()):
        indexing.index_waiting()
    return count
