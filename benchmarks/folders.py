"""Scans and browses a followed folder of 100,000 files. The files and their rows are synthetic."""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from PIL import Image

from benchmarks import library
from benchmarks.measuring import row, table
from gallery.batches import insert
from gallery.importing import walking
from gallery.importing.seen import Seen
from gallery.models import Album, Folder, ImportItem, LinkedFile, Membership, Photo
from gallery.organising import browsing, following
from gallery.organising.listing import Listing
from gallery.records.changes import changing_many
from retrieval.folders import scans

FILES = 100_000
RUNS = 5


def run(options: argparse.Namespace) -> None:
    call_command("migrate", verbosity=0)
    settings.FOLDER_ROOTS = [options.scratch.resolve()]
    scans.SETTLE_SECONDS = 0
    opened: list[str] = []
    sys.addaudithook(lambda event, about: opened.append(str(about[0])) if event == "open" else None)
    table(f"A folder of {FILES:,} files", "", "CPU, s", "Elapsed, s", "Files opened")

    def measure(name: str, work: Callable[[], object], root: Path) -> None:
        cpu, elapsed = [], []
        opened.clear()
        for _ in range(RUNS):
            start = time.process_time(), time.perf_counter()
            work()
            cpu.append(time.process_time() - start[0])
            elapsed.append(time.perf_counter() - start[1])
        files = {path for path in opened if path.startswith(str(root)) and "/new/" not in path}
        row(name, statistics.median(cpu), statistics.median(elapsed), len(files))

    mixed = _folder(options.scratch / "mixed", [".jpg", ".jpg.xmp", ".jpg", ".mp4"])
    measure("Unchanged: half photos, half sidecars and videos", lambda: _scan(mixed), mixed.root)
    following.stop(mixed)
    folder, numbers = _folder(options.scratch / "photos", [".jpg"]), count(100)
    measure("Unchanged: all photos", lambda: _scan(folder), folder.root)

    def add_one() -> None:
        (folder.root / "new").mkdir(exist_ok=True)
        Image.new("RGB", (width := next(numbers), 100)).save(folder.root / f"new/{width}.jpg")
        _scan(folder)

    measure("One photo added", add_one, folder.root)
    for name, path in (("the top", ""), ("5,000 photos", "2005"), ("100 photos", "2005/05")):
        measure(f"Browsing {name}", lambda: _browse(folder, path), folder.root)  # noqa: B023


def _scan(folder: Folder) -> None:
    following.make_due(folder.pk)
    scans.scan_due()
    folder.refresh_from_db()
    assert folder.standing.state == "in step", folder.standing


def _browse(folder: Folder, path: str) -> None:
    assert folder.album
    browsing.subfolders(folder.album, path)
    Listing(folder.owner, folder.album, path).after(None)


def _folder(root: Path, endings: list[str]) -> Folder:
    """In 20 subfolders of 50 each, with the rows that a first scan would have left."""
    for number in range(FILES):
        path = root / f"{2000 + number // 5000}/{number // 100 % 50:02}"
        path.mkdir(parents=True, exist_ok=True)
        (path / f"IMG_{number}{endings[number % len(endings)]}").touch()
    owner = User.objects.create(username=f"{root.name}-{time.time_ns()}")
    folder = following.follow(owner, str(root), "", albums_from_subfolders=False)
    assert folder.album
    entries = list(walking.entries(folder.root))
    others = [entry for entry in entries if not entry.path.endswith(".jpg")]
    Seen(folder, folder.album).remember((entry, ImportItem()) for entry in others)
    _link(folder.album, folder.root, [entry for entry in entries if entry.path.endswith(".jpg")])
    return folder


def _link(album: Album, root: Path, entries: list[walking.Entry]) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    fixed = library.PLAIN | dict.fromkeys(["sha256", "key", "media_type", "camera"], "")
    fixed |= {"owner": album.owner_id, "path_album": album.pk, "added_at": now, "moment": now}
    fixed |= {"stored": False, "size": 0, "width": 1, "height": 1}
    del fixed["path"]
    with changing_many(Album.objects.filter(pk=album.pk)):
        photos = [(each.path, Path(each.path).name, *fixed.values()) for each in entries]
        insert(Photo, ["path", "filename", *fixed], photos)
        ids = dict(Photo.objects.filter(path_album=album).values_list("path", "pk"))
        members = [(album.pk, pk, now, False) for pk in ids.values()]
        insert(Membership, ["album", "photo", "moment", "sheltered"], members)
        links = [
            (ids[path], album.pk, os.fsencode(root / path), size, modified_ns, device)
            for path, size, modified_ns, device, *_ in entries
        ]
        insert(LinkedFile, ["photo", "album", "path", "size", "modified_ns", "device"], links)
