"""Copies a whole library: into a backup, out of one, or from SQLite to PostgreSQL.

A backup is laid out as a data folder is, so one piece of code reads either.
"""

import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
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

from gallery.models import Album, Photo
from gallery.services import files
from gallery.services.changes import recount
from gallery.storage import ORIGINALS, AtomicStorage
from retrieval import shortlist

DATABASE_FILE, MEDIA = "db.sqlite3", "media"
OTHER = "transfer"
# Previews are large and quick to make again. These two would need every original decoded.
COPIED_FOLDERS = (ORIGINALS, "thumbnails", "working")
COPIERS = 8


def back_up(target: Path) -> int:
    """The database file is put in place last, so only a finished backup has one. Counts photos."""
    draft = target / f"{DATABASE_FILE}.draft"
    draft.unlink(missing_ok=True)
    if connection.vendor == "sqlite":
        _copy_sqlite(Path(connection.settings_dict["NAME"]), draft)
    with _opened(draft):
        if connection.vendor != "sqlite":
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                _copy_tables(DEFAULT_DB_ALIAS, OTHER)
        lost = _copy_files(OTHER, default_storage, _media(target))
        # Photos erased since the snapshot are erased in it too.
        for photo in lost:
            if Photo.objects.filter(pk=photo.pk, erasing=False).exists():
                _report_missing(photo)
            else:
                Photo.objects.using(OTHER).filter(pk=photo.pk).update(
                    erasing=True, trashed_at=timezone.now()
                )
        count = Photo.objects.using(OTHER).filter(erasing=False).count()
    draft.replace(target / DATABASE_FILE)
    return count


def restore(source: Path) -> int:
    """Into an empty library. `source` is only read, and a failed restore can be run again."""
    if not (source / DATABASE_FILE).is_file():
        raise CommandError(f"{source} is neither a finished backup nor a data folder.")
    call_command("migrate", interactive=False, verbosity=0)
    if User.objects.exists() or Photo.objects.exists():
        raise CommandError("This library is not empty. Restore into a new data folder or database.")
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        _copy_sqlite(source / DATABASE_FILE, copy := Path(scratch) / DATABASE_FILE)
        with _opened(copy):
            for photo in _copy_files(OTHER, _media(source), default_storage):
                _report_missing(photo)
            if connection.vendor != "sqlite":
                _copy_tables(OTHER, DEFAULT_DB_ALIAS)
        if connection.vendor == "sqlite":
            _copy_sqlite(copy, Path(connection.settings_dict["NAME"]))
    recount(Album.objects.all())
    shortlist.index().clear()
    shortlist.index().sync()
    return Photo.objects.filter(erasing=False).count()


def _report_missing(photo: Photo) -> None:
    tqdm.write(f"The original of photo {photo.pk}, {photo.filename}, is missing.", sys.stderr)


def _media(folder: Path) -> Storage:
    return AtomicStorage(folder / MEDIA, allow_overwrite=True)


def _copy_sqlite(source: Path, target: Path) -> None:
    """One consistent state, while others write."""
    try:
        with (
            closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True)) as old,
            closing(sqlite3.connect(target)) as new,
        ):
            old.backup(new)
    except sqlite3.DatabaseError as error:
        raise CommandError(f"{source} cannot be copied: {error}.") from error


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """As the database OTHER, brought up to this release's tables."""
    configured = connections.configure_settings(
        {DEFAULT_DB_ALIAS: settings.SQLITE | {"NAME": path}}
    )
    connections[OTHER] = DatabaseWrapper(configured[DEFAULT_DB_ALIAS], OTHER)
    try:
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


def _copy_files(database: str, source: Storage, target: Storage) -> list[Photo]:
    """Returns the photos whose original is missing. Files never change, so a rerun skips them."""

    def copy(photo: Photo) -> bool:
        for folder in COPIED_FOLDERS:
            if not target.exists(name := files.name(folder, photo.key)):
                try:
                    with source.open(name) as file:
                        target.save(name, file)
                except FileNotFoundError:
                    if folder == ORIGINALS and photo.stored:
                        return False
        return True

    photos, lost = (
        Photo.objects.using(database).filter(erasing=False).only("key", "stored", "filename"),
        [],
    )
    with ThreadPoolExecutor(COPIERS) as pool:
        for batch in chunked(
            tqdm(photos.iterator(), "Copying photos", photos.count(), unit="photo", disable=None),
            500,
        ):
            lost += [
                photo
                for photo, whole in zip(batch, pool.map(copy, batch), strict=True)
                if not whole
            ]
    return lost
