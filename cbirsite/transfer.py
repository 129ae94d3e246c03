"""Copies a whole library: into a backup, out of one, or from SQLite to PostgreSQL.

A backup is laid out as a data folder is, so one piece of code reads either.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.files.storage import Storage, default_storage
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from more_itertools import chunked
from tqdm import tqdm

from gallery import disk
from gallery.batches import batches
from gallery.media import files
from gallery.migrating import refuse_newer
from gallery.models import Album, Change, Photo
from gallery.records.changes import recount
from gallery.storage import ORIGINALS
from gallery.storage.local import AtomicStorage
from retrieval.store import index

DATABASE_FILE, MEDIA = "db.sqlite3", "media"
OTHER = "transfer"
# Previews are large and quick to make again. These two would need every original decoded.
COPIED_RENDITIONS = ("thumbnails", "working")


@dataclass(frozen=True)
class Result:
    photos: int
    problems: list[str]


def back_up(target: Path, checksums: bool) -> Result:
    """The database file is put in place last, so only a finished backup has one."""
    media, draft = _media(target), target / f"{DATABASE_FILE}.draft"
    media.remove_drafts()
    _remove_database(draft)
    try:
        if connection.vendor == "sqlite":
            _copy_sqlite(Path(connection.settings_dict["NAME"]), draft)
        with _opened(draft):
            if connection.vendor != "sqlite":
                with transaction.atomic(), connection.cursor() as cursor:
                    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                    _copy_tables(DEFAULT_DB_ALIAS, OTHER)
            faulty = _copy_files(default_storage, media, checksums)
            problems = [_follow_up(photo, media, checksums) for photo in faulty]
            count = Photo.objects.using(OTHER).filter(erasing=False).count()
        # Or it could not be opened on a read-only disk.
        with closing(sqlite3.connect(draft)) as database:
            database.execute("PRAGMA journal_mode=DELETE")
        _remove_database(target / DATABASE_FILE, only_logs=True)
        draft.replace(target / DATABASE_FILE)
    finally:
        _remove_database(draft)
    return Result(count, list(filter(None, problems)))


def restore(source: Path) -> Result:
    """Into an empty library. `source` is only read, and a failed restore can be run again."""
    if not (source / DATABASE_FILE).is_file():
        raise CommandError(f"{source} is neither a finished backup nor a data folder.")
    call_command("migrate", interactive=False, verbosity=0)
    if User.objects.exists() or Photo.objects.exists():
        raise CommandError("This library is not empty. Restore into a new data folder or database.")
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        _copy_unwritten(source / DATABASE_FILE, copy := Path(scratch) / DATABASE_FILE)
        with _opened(copy):
            faulty = _copy_files(_media(source), default_storage, checksums=True)
            for batch in batches(photo.pk for photo in faulty):
                Photo.objects.using(OTHER).filter(pk__in=batch).update(damaged=True)
            if connection.vendor != "sqlite":
                _copy_tables(OTHER, DEFAULT_DB_ALIAS)
        if connection.vendor == "sqlite":
            _copy_sqlite(copy, Path(connection.settings_dict["NAME"]))
    _pass_erased_ids()
    recount(Album.objects.all())
    index.backend().clear()
    index.backend().sync()
    problems = [files.complaint(photo, fault) for photo, fault in faulty.items()]
    return Result(Photo.objects.filter(erasing=False).count(), problems)


def _pass_erased_ids() -> None:
    """Saved searches still hold erased photos' ids, which new photos must not get."""
    if last := Change.objects.order_by("pk").last():
        table = Photo._meta.db_table
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last.pk])
            else:
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last.pk]
                )


def _follow_up(photo: Photo, media: Storage, checksums: bool) -> str:
    """What is wrong with its original, unless it was only erased or mended since the snapshot."""
    in_snapshot = Photo.objects.using(OTHER).filter(pk=photo.pk)
    if not (now := Photo.objects.filter(pk=photo.pk, erasing=False).first()):
        in_snapshot.update(erasing=True, trashed_at=timezone.now())
        return ""
    in_snapshot.update(key=now.key)
    files.record_fault(now, fault := _copy_photo(now, default_storage, media, checksums))
    if not fault:
        return ""
    if files.fault_in(now, True, media):
        return files.complaint(now, fault)
    good = media.path(files.name(ORIGINALS, now.key))
    return f"{files.complaint(now, fault)} This backup has a good copy: {good}"


def _media(folder: Path) -> AtomicStorage:
    return AtomicStorage(folder / MEDIA, allow_overwrite=True)


def _remove_database(path: Path, only_logs: bool = False) -> None:
    for ending in ("", "-wal", "-shm", "-journal")[only_logs:]:
        Path(f"{path}{ending}").unlink(missing_ok=True)


def _copy_unwritten(source: Path, target: Path) -> None:
    """SQLite would write beside a file that keeps a log, and cannot on a read-only disk."""
    log = Path(f"{source}-wal")
    if log.exists() and os.access(source.parent, os.W_OK):  # A site may be running on it.
        return _copy_sqlite(source, target)
    plain = target.with_name("plain")
    shutil.copyfile(source, plain)
    if log.exists():
        shutil.copyfile(log, f"{plain}-wal")
    _copy_sqlite(plain, target)
    return _remove_database(plain)


def _copy_sqlite(source: Path, target: Path) -> None:
    """One consistent state, while others write."""
    try:
        with (
            closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True)) as old,
            closing(sqlite3.connect(target)) as new,
        ):
            old.backup(new)
    except sqlite3.DatabaseError as error:
        raise CommandError(f"The database cannot be copied: {error}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """As the database OTHER, brought up to this release's tables."""
    configured = connections.configure_settings(
        {DEFAULT_DB_ALIAS: settings.SQLITE | {"NAME": path}}
    )
    connections[OTHER] = DatabaseWrapper(configured[DEFAULT_DB_ALIAS], OTHER)
    try:
        refuse_newer(connections[OTHER])
        executor = MigrationExecutor(connections[OTHER])
        executor.migrate(executor.loader.graph.leaf_nodes())
        yield
    finally:
        connections[OTHER].close()
        del connections[OTHER]


def _copy_tables(source: str, target: str) -> None:
    """Every row with its own id, in one transaction."""
    models = [
        model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    ]
    database = connections[target]
    with transaction.atomic(target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(
            no_style(), [model._meta.db_table for model in models]
        ):
            cursor.execute(statement)
        for model in tqdm(models, "Copying tables", unit="table", disable=None):
            fields = model._meta.concrete_fields
            for rows in chunked(
                model._base_manager.using(source).iterator(500),
                min(500, database.ops.bulk_batch_size(fields, range(500))),
            ):
                # As loaddata does, so that times which are set on creation keep their values.
                model._base_manager._insert(rows, fields=fields, using=target, raw=True)  # type: ignore[attr-defined]
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def _copy_files(source: Storage, target: Storage, checksums: bool) -> dict[Photo, files.Fault]:
    """Those of the database OTHER. Returns the photos whose original in `source` has a fault."""
    photos = Photo.objects.using(OTHER).filter(erasing=False)
    rows = photos.only("key", "stored", "filename", "sha256", "size").iterator()
    copy = partial(_copy_photo, source=source, target=target, checksums=checksums)
    faulty: dict[Photo, files.Fault] = {}
    with ThreadPoolExecutor(files.CHECKERS) as pool:
        shown = tqdm(rows, "Copying photos", photos.count(), unit="photo", disable=None)
        for batch in chunked(shown, 500):
            faults = zip(batch, pool.map(copy, batch), strict=True)
            faulty |= {photo: fault for photo, fault in faults if fault}
    return faulty


def _copy_photo(photo: Photo, source: Storage, target: Storage, checksums: bool) -> files.Fault:
    """A good copy is never replaced, and a damaged original is kept if there is none better."""

    def copy(folder: str, dispensable: bool) -> None:
        try:
            with source.open(name := files.name(folder, photo.key)) as file:
                target.save(name, file)
        except OSError as error:
            if disk.is_full(error) or not (dispensable or isinstance(error, FileNotFoundError)):
                raise

    for folder in COPIED_RENDITIONS:
        if not target.exists(files.name(folder, photo.key)):
            copy(folder, dispensable=True)
    if not photo.stored:
        return ""
    copied = files.fault_in(photo, checksums, target)
    fault = files.fault_in(photo, checksums or bool(copied), source)
    if copied == "missing" or (copied and not fault):
        copy(ORIGINALS, dispensable=bool(fault))
        # It may have been erased between the look and the copy.
        return fault or files.fault_in(photo, False, target)
    return fault
