"""Whose fault a failure is: one photo's, which fails alone, or the site's, for which work waits."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError

from gallery import disk, storage
from gallery.imaging.opening import UnreadableError
from gallery.imaging.sandbox import BusyError
from gallery.media.files import OfflineError
from gallery.models import Photo
from gallery.text import storable

logger = logging.getLogger(__name__)


class PhotoError(Exception):
    """The message is the reason, fit to show beside the photo."""


def is_outage(error: Exception) -> bool:
    return (
        isinstance(error, BusyError | OperationalError | InterfaceError)
        or disk.is_full(error)
        or storage.is_unreachable(error)
        or not storage.is_working(default_storage)
    )


@contextmanager
def blamed_on(*photos: Photo, logged: bool = True) -> Iterator[None]:
    """Turns any exception but an outage into a `PhotoError`."""
    try:
        yield
    except PhotoError:
        raise
    except (UnreadableError, OfflineError) as error:
        raise PhotoError(storable(str(error))) from error
    except Exception as error:
        if is_outage(error):
            raise
        if logged:
            logger.exception("Work failed on photo %s", ", ".join(str(each.pk) for each in photos))
        raise PhotoError("It could not be analysed. The server's log has the cause.") from error
