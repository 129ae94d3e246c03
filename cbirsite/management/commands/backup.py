import fcntl
import signal
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from cbirsite import transfer
from gallery.management.base import LibraryCommand
from gallery.media import files

MARK = "cbirsite-backup"


class Command(LibraryCommand):
    help = (
        "Takes a consistent copy of the library while the site runs. A rerun copies "
        "only new photos. It fails if an original is damaged, once it has copied all the rest."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="a new or empty folder, or an earlier backup")
        parser.add_argument(
            "--quick",
            action="store_true",
            help="check photos that were backed up before by their size, and not their checksum",
        )

    def handle(self, *_: Any, folder: Path, quick: bool, **__: Any) -> None:
        folder = folder.expanduser().resolve()
        try:
            # The mark, so that a library's own folder is never taken for a backup and overwritten.
            if folder == settings.DATA_DIR or (
                folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists()
            ):
                raise CommandError(f"{folder} holds something other than a backup.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # As Ctrl-C does, so that the drafts are removed.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            with (folder / MARK).open("ab") as mark:
                fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
                result = transfer.back_up(folder, checksums=not quick)
        except BlockingIOError as error:
            raise CommandError(f"Another backup to {folder} is under way.") from error
        except OSError as error:
            raise CommandError(f"The backup failed: {error}") from error
        self.stdout.write(f"Backed up {result.photos} photos to {folder}.")
        if result.problems:
            raise CommandError("\n".join([*result.problems, files.HOW_TO_MEND]))
