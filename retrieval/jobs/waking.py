"""Tells workers to look for work. By task name, so that a sender need not load the engine."""

import logging
from typing import Any

from celery import current_app
from django.dispatch import receiver

from gallery.signals import photos_pending

logger = logging.getLogger(__name__)

INDEXING, TRAINING = "indexing", "training"
QUEUES = {
    "index_photos": INDEXING,
    "tidy": INDEXING,
    "compare_lookalikes": INDEXING,
    "run_jobs": TRAINING,
}


def wake(task: str) -> None:
    try:
        current_app.send_task(
            f"retrieval.tasks.{task}", queue=QUEUES[task], retry=False, ignore_result=True
        )
    except Exception as error:
        logger.warning("The broker is away, so the work waits for the next sweep: %s", error)


@receiver(photos_pending)
def wake_indexer(**_: Any) -> None:
    wake("index_photos")
