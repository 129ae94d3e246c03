from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from cbirsite import transfer


class Command(BaseCommand):
    help = (
        "Fills an empty library from a backup or another data folder. With "
        "DATABASE_URL and a bucket, this moves a library there."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *_: Any, folder: Path, **__: Any) -> str:
        return f"Restored {transfer.restore(folder.expanduser().resolve())} photos."
