"""Files that are locked while their maker lives, so that what a killed process left can be told."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def held(folder: Path) -> Iterator[tuple[IO[bytes], Path]]:
    """A new file. It is for the caller to move or remove it."""
    folder.mkdir(parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=folder)
    with os.fdopen(handle, "wb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file, Path(name)


def abandoned(folder: Path) -> Iterator[Path]:
    """An empty file is left alone, since its maker may be about to lock it."""
    for path in folder.glob("*"):
        with suppress(BlockingIOError, FileNotFoundError), path.open("r+b") as file:
            if file.read(1):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                yield path
