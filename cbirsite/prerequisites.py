"""What the site cannot run on, found out before anything is stored there."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psutil
from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, NotSupportedError, connection

from gallery.migrating import refuse_newer
from retrieval.engine.encoder_profiles import PROFILES

# SQLite's log needs memory that all its users share, and locks that work.
NETWORK_FILE_SYSTEMS = {
    "nfs",
    "nfs4",
    "cifs",
    "smb3",
    "smbfs",
    "afpfs",
    "fuse.sshfs",
    "fuse.rclone",
}


def check() -> None:
    if settings.MODEL not in PROFILES:
        raise CommandError(f"CBIR_MODEL is “{settings.MODEL}”. It can be: {', '.join(PROFILES)}.")
    try:
        if connection.vendor == "sqlite":
            _check_sqlite()
        else:
            _check_postgresql()
        refuse_newer(connection)
    except NotSupportedError as error:
        raise CommandError(f"This database is too old: {error}") from error
    except DatabaseError as error:
        raise CommandError(f"The database cannot be used: {error}") from error


def _check_sqlite() -> None:
    if (kind := _file_system(settings.DATA_DIR)) in NETWORK_FILE_SYSTEMS:
        raise CommandError(
            f"{settings.DATA_DIR} is on a network share ({kind}), where SQLite can lose data. "
            "Move it to a local disk and set CBIR_DATA_DIR, or set DATABASE_URL."
        )
    connection.check_database_version_supported()
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("SELECT json('1')")
        except sqlite3.OperationalError as error:
            raise CommandError("This Python's SQLite was built without JSON support.") from error


def _check_postgresql() -> None:
    if connection.vendor != "postgresql":
        raise CommandError("DATABASE_URL must name a PostgreSQL database.")
    connection.check_database_version_supported()


def _file_system(folder: Path) -> str:
    mounts = [
        each for each in psutil.disk_partitions(True) if folder.is_relative_to(each.mountpoint)
    ]
    # Of two on one mount point, the later hides the earlier.
    return max(mounts[::-1], key=lambda each: len(each.mountpoint)).fstype if mounts else ""
