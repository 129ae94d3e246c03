"""What each worker checks every second, beside its tasks."""

import logging
import os
import socket
from collections.abc import Sequence
from datetime import timedelta
from itertools import count

from django.contrib.sessions.models import Session
from django.db import close_old_connections
from django.db.models import QuerySet
from django.utils import timezone

from gallery import disk
from gallery.organising import erasing
from retrieval.analysis import duplicates, indexing
from retrieval.curation import classifiers
from retrieval.jobs import leases
from retrieval.jobs.waking import INDEXING, TRAINING, wake
from retrieval.models import Evaluation, StreamKey, Worker
from retrieval.search import searches
from retrieval.store import model_cache

logger = logging.getLogger(__name__)

TIDY_SECONDS, EXPIRE_SECONDS = 5, 600
PRESUMED_DEAD = timedelta(seconds=30)


def live_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - PRESUMED_DEAD).order_by("name")


def sweep_forever(queues: Sequence[str]) -> None:
    name = f"{socket.gethostname()}:{os.getpid()}"
    for second in count():
        try:
            close_old_connections()
            disk.make_room()
            if second % TIDY_SECONDS == 0:
                state = {
                    "queues": ", ".join(queues),
                    "has_model": model_cache.is_ready(),
                    "seen_at": timezone.now(),
                }
                Worker.objects.update_or_create(name=name, defaults=state)
                if INDEXING in queues:
                    wake("tidy")
                    if duplicates.uncompared().exists():
                        wake("compare_lookalikes")
            sweep(queues)
            if second % EXPIRE_SECONDS == 0:
                expire()
        except Exception:
            logger.exception("The sweep failed, and will be tried again.")
            leases.stopping.wait(TIDY_SECONDS)
        if leases.stopping.wait(1):
            Worker.objects.filter(name=name).delete()
            return


def sweep(queues: Sequence[str]) -> None:
    """Finds work whose message was lost, whose worker died, or that nothing announces."""
    if INDEXING in queues:
        indexing.requeue_outdated()
        if leases.unclaimed(indexing.waiting()).exists():
            wake("index_photos")
    if TRAINING in queues:
        classifiers.retrain_if_stale()
        jobs = (
            leases.unclaimed(classifiers.runnable()),
            leases.unclaimed(Evaluation.objects.all()),
        )
        if any(rows.exists() for rows in (*jobs, StreamKey.objects.filter(key=None))):
            wake("run_jobs")


def expire() -> None:
    searches.expire()
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
    Worker.objects.exclude(pk__in=live_workers().values("pk")).delete()
    erasing.flush_database_log()
