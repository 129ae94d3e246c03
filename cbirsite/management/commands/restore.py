from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from cbirsite import prerequisites, transfer
from gallery.media import files


class Command(BaseCommand):
    help = (
        "Fills an empty library from a backup or another data folder. With "
        "DATABASE_URL and a bucket, this moves a library there."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *_: Any, folder: Path, **__: Any) -> None:
        prerequisites.check()
        try:
            result = transfer.restore(folder.expanduser().resolve())
        except OSError as error:
            raise CommandError(f"The restore failed, and can be run again: {error}") from error
        self.stdout.write(f"Restored {result.photos} photos.")
        if result.problems:
            raise CommandError("\n".join([*result.problems, files.HOW_TO_MEND]))
