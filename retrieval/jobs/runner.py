"""Runs long jobs, such as training and evaluation, with progress and cancelling."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from gallery.media import faults
from gallery.models.jobs import RELEASED, Status
from retrieval.engine.classifiers.training import Progress
from retrieval.jobs import leases
from retrieval.models.classifiers import LongJob

logger = logging.getLogger(__name__)

J = TypeVar("J", bound=LongJob)

CANCELLED = "Cancelled."
REPORT_SECONDS = 0.25


class InterruptedJobError(Exception):
    """It was cancelled, or the worker is stopping."""


def cancel(jobs: QuerySet[J]) -> None:
    if not jobs.filter(status=Status.PENDING).update(
        status=Status.FAILED, error=CANCELLED, **RELEASED
    ):
        raise ValidationError("It is too late to cancel this.")


def run_next(jobs: QuerySet[J], work: Callable[[J, Progress], object]) -> bool:
    """The oldest unclaimed job; False if there was none."""
    ids = list(leases.unclaimed(jobs).order_by("pk").values_list("pk", flat=True)[:1])
    if not ids or leases.stopping.is_set():
        return False
    with leases.Lease(jobs.model).kept_alive() as lease:
        for job in lease.claim(ids):
            try:
                if job.attempts > leases.MOST_ATTEMPTS:
                    raise ValidationError(leases.GAVE_UP)
                work(job, _reporter(lease))
                status, error = Status.READY, ""
            except InterruptedJobError:
                continue
            except ValidationError as refusal:
                status, error = Status.FAILED, " ".join(refusal.messages)
            except Exception as failure:
                if faults.is_outage(failure):
                    raise
                logger.exception("%s %s failed", jobs.model.__name__, job.pk)
                status, error = Status.FAILED, "It failed. The server's log has the cause."
            lease.held().update(status=status, error=error, progress=1, attempts=0, **RELEASED)
    return True


def _reporter(lease: leases.Lease[J]) -> Progress:
    reported = 0.0

    def report(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            if leases.stopping.is_set() or not lease.held().update(progress=share):
                raise InterruptedJobError

    return report
