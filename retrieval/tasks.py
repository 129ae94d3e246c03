"""Celery tasks. A message carries no work: it only says that some may be waiting in the rows."""

import threading
from collections.abc import Callable
from functools import wraps

from celery import shared_task

from gallery.services import trash
from retrieval import shortlist
from retrieval.evaluation import runs
from retrieval.models import Evaluation
from retrieval.services import classifiers, indexing, jobs, leases, stream_keys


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
    shortlist.index().sync()
    trash.erase_marked(seconds=30)


@shared_task
@one_at_a_time
def run_jobs() -> None:
    while (
        jobs.run_next(classifiers.runnable(), classifiers.run)
        or jobs.run_next(Evaluation.objects.all(), runs.run)
        or stream_keys.read_requested()
    ):
        pass
