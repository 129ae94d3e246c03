"""Files that no photo may turn out to claim: those of an upload under way, and replaced ones.

Their keys are written down first, so that they go even if the process is killed.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from gallery import leftovers
from gallery.media import files
from gallery.storage.local import AtomicStorage

logger = logging.getLogger(__name__)

Note = Callable[[str], None]


@contextmanager
def noted() -> Iterator[Note]:
    """However the block ends, the files of noted keys that no photo has are then erased."""
    with leftovers.held(_lists()) as (file, path):

        def note(key: str) -> None:
            file.write(f"{key}\n".encode())
            file.flush()

        try:
            yield note
        finally:
            _settle(path)


def sweep() -> None:
    """Clears up after the processes on this machine that were killed."""
    for path in leftovers.abandoned(_lists()):
        _settle(path)
    if isinstance(default_storage, AtomicStorage):
        default_storage.remove_drafts()


def in_flight() -> set[str]:
    return {key for path in _lists().glob("*") for key in _keys(path)}


def _settle(path: Path) -> None:
    try:
        files.erase_unclaimed(_keys(path))
        path.unlink(missing_ok=True)
    except Exception as error:
        logger.warning("Some unclaimed files wait for the next sweep: %s", error)


def _keys(path: Path) -> list[str]:
    try:
        return path.read_text().split("\n")[:-1]  # A last line that was cut short is no key.
    except FileNotFoundError:
        return []


def _lists() -> Path:
    return Path(settings.SCRATCH_DIR) / "loose"
