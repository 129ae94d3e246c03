"""Tasks, and the sweep that finds work whose message was lost or that nothing announces."""

import logging
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from itertools import count

from celery import shared_task
from django.db import close_old_connections

from gallery import disk
from gallery.media import faults
from retrieval.jobs import leases, workers
from retrieval.jobs.waking import QUEUES, wake

logger = logging.getLogger(__name__)

Work = Callable[[], None]

# Well within the time after which a worker is presumed dead.
CHECK_IN_SECONDS = 5
OUTAGE_SECONDS = 3


@dataclass(frozen=True)
class _Watch:
    task: str
    every_seconds: int
    is_due: Callable[[], bool]


_watches: list[_Watch] = []


def task(
    every_seconds: int = 1, is_due: Callable[[], bool] = lambda: True
) -> Callable[[Work], Work]:
    """Makes a Celery task, which the sweep also wakes whenever it is due."""

    def register(work: Work) -> Work:
        _watches.append(_Watch(work.__name__, every_seconds, is_due))
        registered: Work = shared_task(_one_at_a_time(work))
        return registered

    return register


def sweep_forever(
    queues: Collection[str], describe_worker: Callable[[], dict[str, object]]
) -> None:
    for second in count():
        try:
            close_old_connections()
            disk.make_room()
            if second % CHECK_IN_SECONDS == 0:
                workers.check_in(queues=", ".join(queues), **describe_worker())
            for watch in _watches:
                is_its_turn = QUEUES[watch.task] in queues and second % watch.every_seconds == 0
                if is_its_turn and watch.is_due():
                    wake(watch.task)
        except Exception:
            logger.exception("The sweep failed, and will be tried again.")
            leases.stopping.wait(CHECK_IN_SECONDS)
        if leases.stopping.wait(1):
            workers.check_out()
            return


def _one_at_a_time(work: Work) -> Work:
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
