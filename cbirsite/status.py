"""How the site is doing, for its admins."""

import shutil
from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from gallery.models import Photo
from gallery.models.jobs import Status
from retrieval.engine.encoder import spec
from retrieval.jobs.sweep import live_workers
from retrieval.models import Classifier, Evaluation, Extraction, Worker
from retrieval.store import model_cache

__all__ = ["Report", "failed_photos", "live_workers", "photos_indexed", "queue_depths", "report"]

FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Failure:
    photo: int
    owner: str
    filename: str
    error: str


@dataclass(frozen=True)
class Report:
    queues: dict[str, int]
    indexed: int
    failed: int
    failures: list[Failure]
    damaged: int
    workers: list[Worker]
    model: str
    model_ready: bool
    model_state: model_cache.State
    database: str
    free_bytes: int


def queue_depths() -> dict[str, int]:
    return {
        "indexing": Photo.objects.filter(status=Status.PENDING, trashed_at=None).count(),
        "training": sum(
            jobs.objects.filter(status=Status.PENDING).count() for jobs in (Classifier, Evaluation)
        ),
    }


def photos_indexed() -> int:
    return Extraction.read().indexed


def failed_photos() -> QuerySet[Photo]:
    return Photo.objects.filter(status=Status.FAILED, trashed_at=None)


def report() -> Report:
    failures = failed_photos().values_list("pk", "owner__username", "filename", "error")[
        :FAILURES_SHOWN
    ]
    return Report(
        queues=queue_depths(),
        indexed=photos_indexed(),
        failed=failed_photos().count(),
        failures=[Failure(*row) for row in failures],
        damaged=Photo.objects.filter(damaged=True).count(),
        workers=list(live_workers()),
        model=spec.REPOSITORY,
        model_ready=model_cache.is_ready(),
        model_state=model_cache.state(),
        database=connection.display_name,
        free_bytes=shutil.disk_usage(settings.DATA_DIR).free,
    )
