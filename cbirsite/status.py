"""How the site is doing, for its admins."""

import shutil
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, QuerySet

from gallery.models import Photo
from gallery.models.jobs import Status
from retrieval.analysis import steps
from retrieval.analysis.stages import STAGES
from retrieval.jobs import workers
from retrieval.models import Classifier, Evaluation, IndexingCount, Worker
from retrieval.store import model_cache

FAILURES_SHOWN = 50


@dataclass(frozen=True)
class Failure:
    photo: int
    owner: str
    filename: str
    error: str


@dataclass(frozen=True)
class StageReport:
    name: str
    label: str
    version: int
    waiting: int
    failed: int
    failures: list[Failure]


@dataclass(frozen=True)
class Report:
    queues: dict[str, int]
    indexed: int
    failed: int
    failures: list[Failure]
    stages: list[StageReport]
    damaged: int
    workers: list[Worker]
    model: str
    model_ready: bool
    model_state: model_cache.State
    database: str
    free_bytes: int

    @property
    def failed_steps(self) -> int:
        return sum(stage.failed for stage in self.stages)


def queue_depths() -> dict[str, int]:
    return {
        "indexing": Photo.objects.filter(status=Status.PENDING, trashed_at=None).count(),
        "refining": steps.waiting().count(),
        "training": sum(
            jobs.objects.filter(status=Status.PENDING).count() for jobs in (Classifier, Evaluation)
        ),
    }


def photos_indexed() -> int:
    return IndexingCount.read().indexed


def failed_photos() -> QuerySet[Photo]:
    return Photo.objects.filter(status=Status.FAILED, trashed_at=None)


def report() -> Report:
    failures = failed_photos().values_list("pk", "owner__username", "filename", "error")
    return Report(
        queues=queue_depths(),
        indexed=photos_indexed(),
        failed=failed_photos().count(),
        failures=_shown(failures),
        stages=_stages(),
        damaged=Photo.objects.filter(damaged=True).count(),
        workers=list(workers.live()),
        model=model_cache.profile().checkpoint.repository,
        model_ready=model_cache.is_ready(),
        model_state=model_cache.state(),
        database=connection.display_name,
        free_bytes=shutil.disk_usage(settings.DATA_DIR).free,
    )


def _stages() -> list[StageReport]:
    waiting, failed = (
        dict(rows.values_list("stage").annotate(Count("pk")))
        for rows in (steps.waiting(), steps.failed())
    )
    rows = steps.failed().values_list("photo", "photo__owner__username", "photo__filename", "error")
    failures = {name: _shown(rows.filter(stage=name)) for name in failed}
    return [
        StageReport(
            stage.name,
            stage.label,
            stage.version,
            waiting.get(stage.name, 0),
            failed.get(stage.name, 0),
            failures.get(stage.name, []),
        )
        for stage in STAGES
    ]


def _shown(rows: QuerySet[Any, tuple[int, str, str, str]]) -> list[Failure]:
    return [Failure(*row) for row in rows[:FAILURES_SHOWN]]
