from collections import Counter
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

from gallery.batches import among, batches, in_order
from gallery.imaging.opening import UnreadableError
from gallery.importing import reports
from gallery.management.base import LibraryCommand
from gallery.media import files, loose_files
from gallery.models import Album, Erasure, Photo
from gallery.models.jobs import Status
from gallery.records.changes import changing, recount
from gallery.storage import ORIGINALS
from retrieval.analysis import indexing
from retrieval.models import Signature
from retrieval.store import index, signatures

# A younger file may belong to another machine's upload that is about to be recorded.
STRAY_AGE = timedelta(days=1)

# The keys in each folder of the storage.
Listing = dict[str, set[str]]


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
        parser.add_argument(
            "--remove-unclaimed",
            action="store_true",
            help="erase originals, over a day old, that belong to no photo",
        )

    def handle(self, *_: Any, checksums: bool, rebuild_index: bool, **options: Any) -> None:
        loose_files.sweep()
        listed = self._listing()
        found = Counter(dict.fromkeys(["renditions remade", "originals offline"], 0))
        lost, checked = [], 0
        photos = Photo.objects.filter(erasing=False).order_by("pk")
        ids = list(photos.values_list("pk", flat=True))
        for photo in tqdm(in_order(Photo, ids), "Checking", len(ids), unit="photo", disable=None):
            checked += 1
            if fault := _fault_in(photo, checksums):
                lost.append(files.complaint(photo, fault))
            found["originals offline"] += not (photo.stored or any(files.current_paths(photo)))
            found["renditions remade"] += _remake_renditions(photo, listed)

        removed, unclaimed = _remove_strays(listed or {}, options["remove_unclaimed"])
        found["stray files removed"] = removed
        found["signatures remade"] = _remake_signatures()
        with changing():
            found["album counts corrected"] = recount(Album.objects.all())
        if rebuild_index:
            index.backend().clear()
        index.backend().sync()
        summary = ", ".join(f"{count} {name}" for name, count in found.items())
        self.stdout.write(f"Checked {checked} photos: {summary}.")
        for name in unclaimed:
            self.stdout.write(f"No photo has the original {name}.")
        if unclaimed:
            self.stdout.write(
                "Each was left by an upload that failed, or by a database older than the files. "
                "Upload any that you want, then erase them with --remove-unclaimed."
            )
        if lost:
            raise CommandError("\n".join([*lost, files.HOW_TO_MEND]))

    def _listing(self) -> Listing | None:
        try:
            return {folder: set(_keys(folder)) for folder in files.FOLDERS}
        except PermissionError as error:
            self.stderr.write(f"{error} So stray files are not looked for.")
            return None


def _keys(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        for subfolder in default_storage.listdir(folder)[0]:
            yield from default_storage.listdir(f"{folder}/{subfolder}")[1]


def _fault_in(photo: Photo, checksums: bool) -> files.Fault:
    if photo.stored:
        # Damage that only a checksum showed is not forgotten by a run without them.
        fault = files.fault_in(photo, checksums or photo.damaged)
        files.record_fault(photo, fault)
    else:
        fault = ""
        with suppress(files.OfflineError), files.open_original(photo) as file:
            fault = "damaged" if checksums and files.digest(file) != photo.sha256 else ""
    # It may have been erased or mended while the check ran.
    return fault if fault and not files.unclaimed([photo.key]) else ""


def _remake_renditions(photo: Photo, listed: Listing | None) -> bool:
    def is_there(kind: files.Rendition) -> bool:
        return photo.key in listed[kind] if listed else bool(files.kept(photo, kind))

    if photo.status == Status.READY and not (is_there("thumbnails") and is_there("working")):
        with suppress(files.OfflineError, UnreadableError):
            return bool(files.rendition(photo, "thumbnails") and files.rendition(photo, "working"))
    return False


def _remove_strays(listed: Listing, originals_too: bool) -> tuple[int, list[str]]:
    """Counts them, and names the originals that stay: one may be all that is left of a photo."""
    # In this order, since an upload records its keys before it stops being in flight.
    strays = files.unclaimed(set().union(*listed.values()) - loose_files.in_flight())
    erased = set(
        among(
            Erasure.objects.values_list("digest", flat=True), {key[:64] for key in strays}, "digest"
        )
    )
    removed, kept = 0, []
    for folder, keys in listed.items():
        for key in sorted(keys & strays):
            with suppress(FileNotFoundError):
                name = files.name(folder, key)
                is_old = default_storage.get_modified_time(name) < timezone.now() - STRAY_AGE
                is_waste = folder != ORIGINALS or originals_too or key[:64] in erased
                if is_old and is_waste:
                    default_storage.delete(name)
                    removed += 1
                elif folder == ORIGINALS:
                    kept.append(name)
    return removed, kept


def _remake_signatures() -> int:
    recipe = signatures.recipe()
    damaged = Signature.objects.alias(length=Length("vectors")).filter(
        ~Q(length=2 * recipe.size), recipe=recipe.text
    )
    for batch in batches(list(damaged.values_list("pk", flat=True))):
        with changing(batch):
            Signature.objects.filter(pk__in=batch).delete()
    if count := reports.requeue(Photo.objects.filter(status=Status.READY, signature=None)):
        indexing.index_waiting()
    return count
