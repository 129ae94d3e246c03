"""The queue of refining: which photos wait for which stage.

All but `schedule`, `request` and `retry_failed` run inside a `changing` of their photos, since
they alter albums' counts.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta

import numpy as np
from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from gallery.batches import batches
from gallery.models import Photo
from gallery.models.jobs import RESTARTED, Status
from gallery.records.changes import changing, changing_any
from retrieval.analysis import versions
from retrieval.analysis.stage import StageKind
from retrieval.analysis.stages import STAGES
from retrieval.engine.arrays import Mask
from retrieval.jobs import workers
from retrieval.jobs.waking import wake
from retrieval.models import Analysis, Finding, Step
from retrieval.store import signatures
from retrieval.store.snapshots import Snapshot

# Long enough that a drive which stays unplugged costs little.
OFFLINE_WAIT = timedelta(minutes=10)


def waiting() -> QuerySet[Step]:
    return Step.objects.filter(status=Status.PENDING, photo__trashed_at=None)


def progressing() -> QuerySet[Step]:
    """Those that wait only for their turn, and not for an offline original."""
    return waiting().exclude(lease=None, lease_until__isnull=False)


def failed() -> QuerySet[Step]:
    return Step.objects.filter(status=Status.FAILED, photo__trashed_at=None)


def schedule() -> None:
    """Queues the backfills that a new release or model needs, and whatever is in demand."""
    follow_recipe = workers.all_use(signatures.recipe().digest)
    for text in versions.in_use():
        had = versions.read(text)
        if behind := [each for each in STAGES if versions.is_behind(had, each, follow_recipe)]:
            with changing_any(photos := Photo.objects.filter(analysis__versions=text)):
                for stage in behind:
                    queue(stage, photos)
                promised = versions.updated(text, versions.current(behind))
                Analysis.objects.filter(versions=text).update(versions=promised)
    for stage in STAGES:
        schedule_demand(stage)


def schedule_demand(stage: StageKind) -> None:
    if (photos := in_demand(stage)).exists():
        with changing_any(photos):
            queue(stage, photos)


def in_demand(stage: StageKind, among: Collection[int] | None = None) -> QuerySet[Photo]:
    """Those that are not queued yet."""
    if (ids := stage.demand()) is None:
        return Photo.objects.none()
    if among is not None:
        ids = ids.filter(photo__in=among)
    return Photo.objects.filter(~_has_step(stage), pk__in=ids)


def request(stage: StageKind, snapshot: Snapshot, photos: Mask) -> int:
    """Queues those of `photos` that have no `Finding` of the stage. Returns how many wait."""
    found = snapshot.mask(("found", stage.name), lambda: Finding.objects.filter(stage=stage.name))
    steps = Step.objects.filter(stage=stage.name)
    given_up = steps.filter(status=Status.FAILED).values_list("photo", flat=True)
    lacking = photos & ~found & ~snapshot.of(given_up)
    unasked = lacking & ~snapshot.mask(("queued", stage.name), steps.all)
    for batch in batches(np.flatnonzero(unasked).tolist()):
        with changing(batch):
            queue(stage, Photo.objects.filter(~_has_step(stage), pk__in=batch))
    if unasked.any():
        wake("refine_photos")
    return int(np.count_nonzero(lacking))


def retry_failed() -> int:
    with changing_any(photos := Photo.objects.filter(pk__in=failed().values("photo"))):
        photos.update(refining=True)
        count = failed().update(**RESTARTED)
    wake("refine_photos")
    return count


def queue(stage: StageKind, photos: QuerySet[Photo]) -> None:
    """Whatever a worker is doing with one of these steps no longer counts."""
    if not photos.update(refining=True):
        return
    Step.objects.filter(stage=stage.name, photo__in=photos).delete()
    # In one statement, since a backfill may be of a million photos.
    chosen, parameters = photos.values_list("pk", stage.priority).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Step._meta.db_table} "
            "(photo_id, priority, stage, version, status, error, attempts) "
            f"SELECT chosen.*, %s, %s, %s, '', 0 FROM ({chosen}) chosen",
            [stage.name, stage.version, Status.PENDING.value, *parameters],
        )


def queue_dependants(stage: StageKind, changed_ids: Collection[int]) -> None:
    """A stage that is on demand is redone only for the photos that have had it."""
    for dependant in (each for each in STAGES if stage in each.needs and changed_ids):
        entry = rf"(^| ){dependant.name}:"
        queue(dependant, Photo.objects.filter(pk__in=changed_ids, analysis__versions__regex=entry))


def fail(stage: StageKind, photo: Photo, error: str) -> None:
    outcome = RESTARTED | {"status": Status.FAILED, "error": error}
    Step.objects.update_or_create(
        photo=photo,
        stage=stage.name,
        defaults=outcome,
        create_defaults=outcome | {"version": stage.version, "priority": 0},
    )


def postpone(stage: StageKind, photo: Photo) -> None:
    until = timezone.now() + OFFLINE_WAIT
    Step.objects.filter(stage=stage.name, photo=photo).update(**RESTARTED | {"lease_until": until})


def drop(stages: Iterable[StageKind], photo_ids: Collection[int]) -> None:
    Step.objects.filter(stage__in=[stage.name for stage in stages], photo__in=photo_ids).delete()


def settle(photo_ids: Collection[int]) -> None:
    """Ends the refining of those that no step is left for."""
    left = Step.objects.filter(photo=OuterRef("pk"), status=Status.PENDING)
    Photo.objects.filter(~Exists(left), pk__in=photo_ids, refining=True).update(refining=False)


def forget(photo: Photo) -> None:
    """Its file now holds other bytes, and it is about to be indexed as if it were new."""
    for stage in STAGES:
        stage.forget(photo)
    Step.objects.filter(photo=photo).delete()
    settle([photo.pk])


def _has_step(stage: StageKind) -> Exists:
    return Exists(Step.objects.filter(photo=OuterRef("pk"), stage=stage.name))
