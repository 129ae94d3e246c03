"""The queue of refining: which photos wait for which stage.

Changing it alters albums' counts, so `queue` and the functions after it must run inside a
`changing` of their photos.
"""

from collections.abc import Collection, Iterable
from datetime import timedelta

from django.db import connection
from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Greatest
from django.utils import timezone

from gallery.models import Photo
from gallery.models.jobs import RESTARTED, Status
from gallery.records.changes import recounting
from retrieval.analysis import versions
from retrieval.analysis.stage import StageKind
from retrieval.analysis.stages import STAGES
from retrieval.engine.arrays import Mask
from retrieval.jobs import leases, workers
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
    return waiting().exclude(leases.postponed())


def failed() -> QuerySet[Step]:
    return Step.objects.filter(status=Status.FAILED, photo__trashed_at=None)


def schedule() -> None:
    """Queues the backfills that a new release or model needs, and whatever is in demand."""
    follow_recipe = workers.all_use(signatures.recipe().digest)
    for text in versions.in_use():
        had = versions.read(text)
        if behind := [each for each in STAGES if versions.is_behind(had, each, follow_recipe)]:
            with recounting(photos := Photo.objects.filter(analysis__versions=text)):
                for stage in behind:
                    queue(stage, photos)
                promised = versions.updated(text, versions.current(behind))
                Analysis.objects.filter(versions=text).update(versions=promised)
    for stage in STAGES:
        if stage.is_on():
            schedule_demand(stage)
        else:
            _withdraw(stage)


def schedule_demand(stage: StageKind) -> bool:
    """False if there was none."""
    return _queue_any(stage, in_demand(stage))


def in_demand(stage: StageKind, among: Collection[int] | None = None) -> QuerySet[Photo]:
    """Those that are not queued yet."""
    if (ids := stage.demand()) is None:
        return Photo.objects.none()
    if among is not None:
        ids = ids.filter(photo__in=among)
    return Photo.objects.filter(~_has_step(stage), pk__in=ids)


def lacking(stage: StageKind, snapshot: Snapshot) -> Mask:
    """The photos that have no `Finding` of the stage, and may still get one."""
    found = snapshot.mask(("found", stage.name), lambda: Finding.objects.filter(stage=stage.name))
    given_up = Step.objects.filter(stage=stage.name, status=Status.FAILED)
    return ~found & ~snapshot.of(given_up.values_list("photo", flat=True))


def request(stage: StageKind, photos: QuerySet[Photo]) -> None:
    """Queues those of the indexed `photos` that have no `Finding` of the stage."""
    found = Finding.objects.filter(photo=OuterRef("pk"), stage=stage.name)
    if _queue_any(stage, photos.filter(~Exists(found), ~_has_step(stage), signature__isnull=False)):
        wake("refine_photos")


def retry_failed() -> int:
    with recounting(photos := Photo.objects.filter(pk__in=failed().values("photo"))):
        photos.update(refining=True)
        count = failed().update(**RESTARTED)
    wake("refine_photos")
    return count


def queue(stage: StageKind, photos: QuerySet[Photo]) -> None:
    """Whatever a worker is doing with one of these steps no longer counts."""
    if not photos.update(refining=True):
        return
    queued = Step.objects.filter(stage=stage.name, photo__in=photos)
    queued.update(version=Greatest("version", Value(stage.version)), **RESTARTED)
    # In one statement, since a backfill may be of a million photos.
    chosen, parameters = photos.values_list("pk", stage.priority).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Step._meta.db_table} "
            "(photo_id, priority, stage, version, status, error, attempts) "
            f"SELECT chosen.*, %s, %s, %s, '', 0 FROM ({chosen}) chosen "
            "WHERE true ON CONFLICT DO NOTHING",  # SQLite cannot parse it without a WHERE.
            [stage.name, stage.version, Status.PENDING.value, *parameters],
        )


def queue_dependants(stage: StageKind, changed_ids: Collection[int]) -> None:
    """A stage that is on demand is redone only for the photos that have had it."""
    for dependant in (each for each in STAGES if stage in each.needs and changed_ids):
        entry = rf"(^| ){dependant.name}:"
        queue(dependant, Photo.objects.filter(pk__in=changed_ids, analysis__versions__regex=entry))


def fail(stage: StageKind, photo: Photo, error: str) -> None:
    _put_aside(stage, photo, status=Status.FAILED, error=error)


def postpone(stage: StageKind, photo: Photo) -> None:
    _put_aside(stage, photo, lease_until=timezone.now() + OFFLINE_WAIT)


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


def _withdraw(stage: StageKind) -> None:
    """Takes the steps of a stage that is off out of the queue, until it is on again."""
    queued = Step.objects.filter(stage=stage.name)
    if queued.exists():
        with recounting(photos := Photo.objects.filter(pk__in=queued.values("photo"))):
            versions.retract(stage, photos)
            others = Step.objects.filter(photo=OuterRef("pk"), status=Status.PENDING)
            photos.filter(~Exists(others.exclude(stage=stage.name))).update(refining=False)
        queued.delete()


def _put_aside(stage: StageKind, photo: Photo, **state: object) -> None:
    queue(stage, Photo.objects.filter(pk=photo.pk))
    Step.objects.filter(stage=stage.name, photo=photo).update(**state)


def _queue_any(stage: StageKind, photos: QuerySet[Photo]) -> bool:
    if not photos.exists():
        return False
    with recounting(photos):
        queue(stage, photos)
    return True


def _has_step(stage: StageKind) -> Exists:
    return Exists(Step.objects.filter(photo=OuterRef("pk"), stage=stage.name))
