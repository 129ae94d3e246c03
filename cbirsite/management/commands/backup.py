from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from cbirsite import transfer
from gallery.management.base import LibraryCommand

MARK = "cbirsite-backup"


class Command(LibraryCommand):
    help = (
        "Takes a consistent copy of the library while the site runs. A rerun copies "
        "only new photos."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="a new or empty folder, or an earlier backup")

    def handle(self, *_: Any, folder: Path, **__: Any) -> str:
        folder = folder.expanduser().resolve()
        try:
            # The mark, so that a library's own folder is never taken for a backup and overwritten.
            if folder == settings.DATA_DIR or (
                folder.exists() and any(folder.iterdir()) and not (folder / MARK).exists()
            ):
                raise CommandError(f"{folder} holds something other than a backup.")
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (folder / MARK).touch()
            return f"Backed up {transfer.back_up(folder)} photos to {folder}."
        except OSError as error:
            raise CommandError(f"The backup failed: {error}") from error
