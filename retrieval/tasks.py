"""Celery tasks. A message carries no work: it only says that some may be waiting in the rows."""

import logging
import threading
from collections.abc import Callable
from functools import wraps

from celery import shared_task

from gallery import disk
from gallery.media import faults, loose_files
from gallery.organising import erasing
from retrieval.analysis import duplicates, indexing, stream_keys
from retrieval.curation import classifiers
from retrieval.curation.evaluation import runs
from retrieval.jobs import leases, runner
from retrieval.models import Evaluation
from retrieval.store import index

logger = logging.getLogger(__name__)

OUTAGE_SECONDS = 3


def one_at_a_time(work: Callable[[], None]) -> Callable[[], None]:
    """A call during a run returns at once, and that run then goes round again."""
    running, wanted = threading.Lock(), threading.Event()

    @wraps(work)
    def run() -> None:
        wanted.set()
        while wanted.is_set() and not leases.stopping.is_set() and running.acquire(blocking=False):
            try:
                wanted.clear()
                work()
            except Exception as error:
                if not faults.is_outage(error):
                    raise
                logger.warning("Work waits, and will be tried again: %s", error)
                leases.stopping.wait(OUTAGE_SECONDS)
            finally:
                running.release()

    return run


@shared_task
@one_at_a_time
def index_photos() -> None:
    indexing.index_waiting()


@shared_task
@one_at_a_time
def tidy() -> None:
    # Whatever frees room comes first, since the rest may need some.
    loose_files.sweep()
    erasing.erase_marked(seconds=30)
    disk.refill_reserve()
    index.backend().sync()


@shared_task
@one_at_a_time
def compare_lookalikes() -> None:
    duplicates.compare_waiting(lambda: leases.stopping.is_set() or indexing.waiting().exists())


@shared_task
@one_at_a_time
def run_jobs() -> None:
    while (
        runner.run_next(classifiers.runnable(), classifiers.run)
        or runner.run_next(Evaluation.objects.all(), runs.run)
        or stream_keys.read_requested()
    ):
        pass
