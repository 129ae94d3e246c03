"""Takes pending photos through the quick stages, with one decode and one transaction."""

import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.db.models import F, Q, QuerySet, prefetch_related_objects
from more_itertools import map_reduce, partition

from gallery.media import faults, files
from gallery.models import Photo
from gallery.models.jobs import RELEASED, Status
from gallery.models.photos import MEGAPIXELS
from gallery.records.changes import changing
from retrieval.analysis import applying, steps, versions
from retrieval.analysis.stage import Dossier, Pace, Stage, StageKind
from retrieval.analysis.stages import STAGES
from retrieval.jobs import leases
from retrieval.models import IndexingCount, Step
from retrieval.store import index, model_cache

PER_CORE = 8
SYNC_SECONDS = 3
# Finished photos wait this long for the rest of their batch, and no longer.
BATCH_SECONDS = 1.5
# These take seconds each, so they go one at a time, beside the others.
HUGE_PIXELS = 60_000_000


def waiting() -> QuerySet[Photo]:
    """Without the model, a photo with its classical components has all it can get for now."""
    photos = Photo.objects.filter(status=Status.PENDING, trashed_at=None)
    return photos if model_cache.is_ready() else photos.filter(signature=None)


def index_waiting(on_batch: Callable[[], object] = lambda: None, only: Q | None = None) -> None:
    """Until no photo is left unclaimed. The next batch is computed while this one is written."""
    with (
        leases.Lease(Photo).kept_alive() as lease,
        ThreadPoolExecutor(settings.CORES) as pool,
        ThreadPoolExecutor(1) as huge_pool,
    ):
        in_hand: dict[Future[Dossier], Photo] = {}
        owner, synced = 0, time.monotonic()
        while True:
            earlier = list(in_hand)
            ids = _next_in_turn(waiting().filter(only or Q()), owner, in_hand.values())
            if not (ids or in_hand):
                break
            dossiers, stages = _claim(lease, ids) if ids else ([], [])
            for dossier in dossiers:
                lane = huge_pool if _is_huge(dossier.photo) else pool
                in_hand[lane.submit(_compute, dossier, stages)] = dossier.photo
                owner = dossier.photo.owner_id
            if done := wait(earlier, BATCH_SECONDS).done:
                _store(lease, [future.result() for future in earlier if future in done])
                in_hand = {future: photo for future, photo in in_hand.items() if future not in done}
                on_batch()
            if time.monotonic() - synced > SYNC_SECONDS:
                index.sync()
                synced = time.monotonic()
    index.sync()


def _paced(pace: Pace) -> list[StageKind]:
    return [stage for stage in STAGES if stage.pace == pace and stage.is_on()]


def _is_huge(photo: Photo) -> bool:
    return photo.pixels > HUGE_PIXELS


def _next_in_turn(
    photos: QuerySet[Photo], last_owner: int, in_hand: Collection[Photo]
) -> list[int]:
    """Owners take turns, so that one's large import does not hold up another's few photos."""
    size = PER_CORE * settings.CORES
    # A photo that a worker died on runs by itself, so that it can take no others with it.
    if leases.stopping.is_set() or len(in_hand) > size + 1 or any(p.attempts > 1 for p in in_hand):
        return []
    queue = leases.unclaimed(photos).order_by("owner", "pk")
    queue = queue.only("attempts", "owner", "width", "height")
    if any(map(_is_huge, in_hand)):
        queue = queue.alias(megapixels=MEGAPIXELS).filter(megapixels__lt=HUGE_PIXELS / 1e6)
    rows = list(queue.filter(owner__gt=last_owner)[:size]) or list(queue[:size])
    if suspects := [photo.pk for photo in rows if photo.attempts]:
        return [] if in_hand else suspects[:1]
    usual, huge = partition(_is_huge, (p for p in rows if p.owner_id == rows[0].owner_id))
    return [photo.pk for photo in [*usual, *list(huge)[:1]]]


def _claim(lease: leases.Lease[Photo], ids: list[int]) -> tuple[list[Dossier], list[Stage[Any]]]:
    photos = lease.claim(ids)
    prefetch_related_objects(photos, "links")  # So that the threads need no connections.
    dossiers = [Dossier(photo, is_new=True) for photo in photos]
    for dossier in dossiers:
        if dossier.photo.attempts > leases.MOST_ATTEMPTS:
            dossier.failures = dict.fromkeys(_paced(Pace.QUICK), faults.PhotoError(leases.GAVE_UP))
    stages = [applying.prepare(kind, dossiers) for kind in _paced(Pace.QUICK)]
    return dossiers, [stage for stage in stages if stage]


def _compute(dossier: Dossier, stages: Sequence[Stage[Any]]) -> Dossier:
    for stage in stages:
        applying.compute(stage, [dossier])
    return dossier


def _store(lease: leases.Lease[Photo], dossiers: Sequence[Dossier]) -> None:
    with changing(dossier.photo.pk for dossier in dossiers) as edit:
        # By key, since a photo whose file was edited meanwhile may have been claimed afresh.
        ours = lease.held().filter(pk__in=edit.photo_ids, erasing=False)
        keys = set(ours.values_list("pk", "key"))
        held = [each for each in dossiers if (each.photo.pk, each.photo.key) in keys]
        for kind in _paced(Pace.QUICK):
            applying.store(kind, held, edit.revision)
        for (status, error), some in map_reduce(held, _verdict).items():
            photos = Photo.objects.filter(pk__in=[dossier.photo.pk for dossier in some])
            photos.update(status=status, error=error, attempts=0, **RELEASED)
            if status != Status.FAILED:
                _hand_over(some, photos, status == Status.READY)
    # A photo erased or edited meanwhile must not leave the renditions that were just made.
    files.erase_unclaimed([each.photo.key for each in dossiers if each not in held])


def _verdict(dossier: Dossier) -> tuple[Status, str]:
    for kind, error in dossier.failures.items():
        if kind.is_vital:
            return Status.FAILED, str(error)
    return Status.PENDING if dossier.is_incomplete else Status.READY, ""


def _hand_over(dossiers: Sequence[Dossier], photos: QuerySet[Photo], is_ready: bool) -> None:
    """Records what these photos have, and leaves the rest to refining."""
    ids = [dossier.photo.pk for dossier in dossiers]
    versions.record(_paced(Pace.QUICK) + _paced(Pace.SLOW), ids)
    for kind in (each for each in STAGES if not each.is_on()):
        versions.retract(kind, photos)  # An edited file's photo may have had it.
    steps.drop(_paced(Pace.QUICK), ids)
    Step.objects.filter(photo__in=ids, status=Status.FAILED).delete()
    for dossier in dossiers:
        for kind, error in dossier.failures.items():
            steps.fail(kind, dossier.photo, str(error))
    if is_ready:
        for kind in _paced(Pace.SLOW):
            steps.queue(kind, photos)
    for kind in _paced(Pace.ON_DEMAND):
        steps.queue(kind, steps.in_demand(kind, ids))
    steps.settle(ids)
    IndexingCount.read()
    IndexingCount.objects.update(indexed=F("indexed") + len(ids))
