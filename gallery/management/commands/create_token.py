from typing import Any

from django.core.management import CommandParser

from gallery import accounts
from gallery.management.base import LibraryCommand, user_named


class Command(LibraryCommand):
    help = "Prints a new API token for a user."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *_: Any, username: str, **__: Any) -> str:
        return accounts.create_token(user_named(username), "Command line")[1]
