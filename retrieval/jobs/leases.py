"""Claiming jobs. A lease lapses when its worker dies, and someone else then takes the job."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Generic, TypeVar

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from gallery.models.jobs import RELEASED, Job, Status

J = TypeVar("J", bound=Job)

MOST_ATTEMPTS = 3
GAVE_UP = "The worker stopped each time it tried this."

# Set when the process has been asked to end.
stopping = threading.Event()


def unclaimed(jobs: QuerySet[J]) -> QuerySet[J]:
    return jobs.filter(
        Q(lease_until=None) | Q(lease_until__lt=timezone.now()), status=Status.PENDING
    )


def in_hand(jobs: QuerySet[J]) -> QuerySet[J]:
    """Those that some live worker is at."""
    return jobs.filter(lease__isnull=False, lease_until__gte=timezone.now())


def postponed() -> Q:
    """Jobs that nobody holds, and that are not to be claimed before a set time."""
    return Q(lease=None, lease_until__isnull=False)


class Lease(Generic[J]):
    def __init__(self, model: type[J]) -> None:
        self.jobs = model._default_manager.all()
        self.token = uuid.uuid4()
        self.ids: tuple[int, ...] = ()

    def held(self) -> QuerySet[J]:
        return self.jobs.filter(pk__in=self.ids, lease=self.token)

    def claim(self, ids: list[int]) -> list[J]:
        """Those that nobody else got first."""
        self.ids = (*self.held().values_list("pk", flat=True), *ids)
        unclaimed(self.jobs).filter(pk__in=ids).update(
            lease=self.token, lease_until=self._end(), attempts=F("attempts") + 1
        )
        return list(self.held().filter(pk__in=ids).order_by("pk"))

    @contextmanager
    def kept_alive(self) -> Iterator["Lease[J]"]:
        done = threading.Event()
        renewer = threading.Thread(target=self._renew, args=[done], daemon=True)
        renewer.start()
        try:
            yield self
        finally:
            done.set()
            renewer.join()
            self.hand_back()

    def hand_back(self) -> None:
        """What it still holds goes back in the queue, and does not count as an attempt."""
        self.held().update(attempts=F("attempts") - 1, **RELEASED)

    def _renew(self, done: threading.Event) -> None:
        while not done.wait(settings.LEASE_SECONDS / 4):
            with suppress(DatabaseError):
                self.held().update(lease_until=self._end())
        connection.close()

    def _end(self) -> object:
        return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
