"""Keeps room on the disk for the database, so that people can always sign in, search and erase.

Photos may not take the last of it. In case another program does, a file holds some in reserve.
"""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import OperationalError

RESERVE_BYTES = 48 * 2**20
# Enough for SQLite's log to reach the size at which it is reused.
WORKING_BYTES = 5 * 2**20


def require(size: int, folder: Path) -> None:
    """Before storing what the site can do without."""
    total, _, free = shutil.disk_usage(folder)
    if free - size < _margin(total):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def make_room(size: int = 0) -> None:
    """Gives up as much of the reserve as it takes for `size` bytes and the database's work."""
    with suppress(OSError):
        if (lacking := size + WORKING_BYTES - shutil.disk_usage(settings.DATA_DIR).free) > 0:
            os.truncate(_reserve(), max(0, _reserve().stat().st_size - lacking))


def refill_reserve() -> None:
    with suppress(OSError), _reserve().open("ab") as reserve:
        if (lacking := _margin(shutil.disk_usage(settings.DATA_DIR).total) - reserve.tell()) > 0:
            require(lacking, settings.DATA_DIR)
            reserve.write(os.urandom(lacking))  # Zeros take no room on a disk that compresses.


def is_full(error: BaseException) -> bool:
    if isinstance(error, OperationalError):
        # SQLite reports a log that cannot grow as an I/O error.
        return any(
            sign in str(error) for sign in ("disk is full", "disk I/O error", "No space left")
        )
    return isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def _margin(total: int) -> int:
    return min(RESERVE_BYTES, total // 8)


def _reserve() -> Path:
    return Path(settings.DATA_DIR) / "reserve"
