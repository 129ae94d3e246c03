from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError, connection
from django.http import Http404

from gallery import access, disk
from gallery.imaging.sandbox import BusyError
from gallery.migrating import is_migrated, refuse_newer
from gallery.models import Album


class LibraryCommand(BaseCommand):
    """Needs a migrated database, and reports a service's refusal as its own."""

    requires_system_checks = ()

    def execute(self, *args: Any, **options: Any) -> Any:
        disk.make_room()
        refuse_newer(connection)
        if not is_migrated(connection):
            raise CommandError(
                "The database is new or out of date. Run `serve` or `migrate` first."
            )
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (Http404, BusyError) as error:
            raise CommandError(str(error)) from error
        except (OSError, OperationalError) as error:
            if not disk.is_full(error):
                raise
            raise CommandError("The disk is full. What was stored before is safe.") from error


def user_named(username: str | None) -> User:
    """The name may be left out on a site with one user."""
    users = list((User.objects.filter(username=username) if username else User.objects.all())[:2])
    if len(users) != 1:
        raise CommandError(
            f"There is no user “{username}”." if username else "Say whose photos, with --owner."
        )
    return users[0]


def album_named(user: User, name: str) -> Album:
    """By name or by id."""
    visible = access.albums(user)
    found = list(visible.filter(name=name)) or list(
        visible.filter(pk=name if name.isdecimal() else 0)
    )
    if len(found) != 1:
        ids = ", ".join(str(album.pk) for album in found)
        raise CommandError(
            f"Several albums are called “{name}”. Give one of their ids: {ids}."
            if found
            else f"There is no album “{name}”."
        )
    return found[0]
