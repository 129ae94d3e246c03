from typing import Any

from axes.utils import reset
from django.conf import settings
from django.core.management import CommandParser

from gallery import accounts
from gallery.management.base import LibraryCommand, user_named


class Command(LibraryCommand):
    help = "Prints a link at which a user can choose a new password, and lifts any lockout."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *_: Any, username: str, **__: Any) -> str:
        reset(username=username)
        return settings.PUBLIC_URL + accounts.password_path(user_named(username))
