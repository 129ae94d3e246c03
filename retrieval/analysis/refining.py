"""Runs slow stages and backfills, in batches short enough to give way to anything more urgent."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

import numpy as np
from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from more_itertools import divide

from gallery.batches import batches, inline
from gallery.media import faults, files
from gallery.models import Change, Clock, Photo
from gallery.models.jobs import Status
from gallery.records.changes import changing
from retrieval.analysis import applying, steps, versions
from retrieval.analysis.stage import Dossier, StageKind
from retrieval.analysis.stages import STAGES
from retrieval.engine.classifiers.training import Progress
from retrieval.jobs import leases
from retrieval.models import Search, Step
from retrieval.store import masks
from retrieval.store.snapshots import Snapshot

# Batches grow or shrink to take about this long, which is the most that a new photo waits.
BATCH_SECONDS = 1
LARGEST_BATCH = 400
SCHEDULE_SECONDS = 5
# For this long after a search, half of the cores are left to its pages and thumbs.
SEARCHING = timedelta(seconds=30)
POLL_SECONDS = 0.05


def refine_until(must_yield: Callable[[], bool]) -> None:
    """Or until nothing is left. Stages take turns, so that a long backfill holds up no other."""

    def may_go_on() -> bool:
        return not (leases.stopping.is_set() or must_yield())

    with _resting_after(), _refiner() as refiner:
        has_worked = True
        while has_worked and may_go_on():
            steps.schedule()
            has_worked, reschedule_at = False, time.monotonic() + SCHEDULE_SECONDS
            while time.monotonic() < reschedule_at:
                turns = [
                    refiner.run_batch(kind) for kind in filter(_is_queued, STAGES) if may_go_on()
                ]
                if not any(turns):
                    break
                has_worked = True


def hurry(kind: StageKind, photos: Q, seconds: float = np.inf) -> int:
    """Runs one stage here and now, for a caller who waits. Returns how many steps are left.

    `photos` is a condition on steps.
    """
    deadline, left = time.monotonic() + seconds, steps.waiting().filter(photos, stage=kind.name)
    steps.schedule_demand(kind)
    if not _is_queued(kind):
        return 0
    with _refiner() as refiner:
        while time.monotonic() < deadline and not leases.stopping.is_set():
            if not (refiner.run_batch(kind, photos) or steps.schedule_demand(kind)):
                if not leases.in_hand(left).exists():
                    break
                time.sleep(POLL_SECONDS)
    return left.count()


def redo_everywhere(kind: StageKind, progress: Progress) -> None:
    """For a job that has changed what the stage goes by. The job stands in for a step per photo."""
    ids = np.flatnonzero(masks.signed(Snapshot())).tolist()
    for number, batch in enumerate(batches(ids)):
        progress(number * len(batch) / len(ids))
        read_at = Clock.read().revision
        dossiers = _computed_here(kind, batch)
        with changing(counted=False) as edit:
            moved = Change.objects.filter(photo__in=inline(batch), revision__gt=read_at)
            stale = set(moved.values_list("photo", flat=True))
            dossiers = [each for each in dossiers if each.photo.pk not in stale]
            dossiers += _computed_here(kind, stale)
            edit.photo_ids.update(applying.store(kind, dossiers, edit.revision))
            versions.record([kind], [each.photo.pk for each in dossiers if not each.failures])
        failed_before = Step.objects.filter(
            stage=kind.name, status=Status.FAILED, photo__in=inline(batch)
        )
        troubled = set(failed_before.values_list("photo", flat=True))
        if unsettled := [each for each in dossiers if each.failures or each.photo.pk in troubled]:
            with changing(each.photo.pk for each in unsettled) as edit:
                standing = set(Photo.objects.filter(pk__in=edit.photo_ids))
                _conclude(kind, [each for each in unsettled if each.photo in standing])


def _computed_here(kind: StageKind, photo_ids: Collection[int]) -> list[Dossier]:
    photos = Photo.objects.filter(pk__in=inline(photo_ids)).only("key", "stored")
    dossiers = [Dossier(photo, is_new=False) for photo in photos]
    if dossiers:
        applying.load_needs(kind, dossiers)
        if stage := applying.prepare(kind, dossiers):
            applying.compute(stage, dossiers)
    return dossiers


def _conclude(kind: StageKind, dossiers: Sequence[Dossier]) -> None:
    """Ends, fails or postpones each photo's step."""
    done = []
    for dossier in dossiers:
        error = dossier.failures.get(kind)
        if dossier.is_incomplete or (error and isinstance(error.__cause__, files.OfflineError)):
            steps.postpone(kind, dossier.photo)
        elif error:
            steps.fail(kind, dossier.photo, str(error))
        else:
            done.append(dossier.photo.pk)
    steps.drop([kind], done)
    versions.record([kind], done)
    steps.settle([dossier.photo.pk for dossier in dossiers])


class _Refiner:
    def __init__(self, lease: leases.Lease[Step], pool: ThreadPoolExecutor) -> None:
        self.lease = lease
        self.pool = pool
        self.sizes: dict[StageKind, int] = {}

    def run_batch(self, kind: StageKind, photos: Q | None = None) -> bool:
        """False if there was none to run."""
        threads, started = _threads(), time.monotonic()
        size = 1 if kind.is_serial else max(threads, self.sizes.get(kind, 0))
        if kind.most_per_thread:
            size = min(size, threads * kind.most_per_thread)
        upcoming = _next_steps(kind, photos or Q(), size)
        if not (upcoming and kind.can_refine()):
            return False
        # A step that a worker died on runs by itself, so that it can take no others with it.
        suspects = [step.pk for step in upcoming if step.attempts]
        claimed = self.lease.claim(suspects[:1] or [step.pk for step in upcoming])
        attempts = {step.photo_id: step.attempts for step in claimed}
        # With their links, so that the threads need no connections.
        with_links = Photo.objects.filter(pk__in=attempts).prefetch_related("links")
        dossiers = [Dossier(photo, is_new=False) for photo in with_links]
        for dossier in dossiers:
            if attempts[dossier.photo.pk] > leases.MOST_ATTEMPTS:
                dossier.failures[kind] = faults.PhotoError(leases.GAVE_UP)
        applying.load_needs(kind, dossiers)
        if stage := applying.prepare(kind, dossiers):
            shares = map(list, divide(threads, dossiers))
            list(self.pool.map(partial(applying.compute, stage), shares))
        self._store(kind, dossiers)
        pace = BATCH_SECONDS / max(time.monotonic() - started, 1e-3)
        self.sizes[kind] = min(int(size * min(pace, 4)), LARGEST_BATCH)
        return True

    def _store(self, kind: StageKind, dossiers: Sequence[Dossier]) -> None:
        with changing(dossier.photo.pk for dossier in dossiers) as edit:
            ours = self.lease.held().filter(photo__erasing=False)
            keys = set(ours.values_list("photo", "photo__key"))
            held = [each for each in dossiers if (each.photo.pk, each.photo.key) in keys]
            complete = [dossier for dossier in held if not dossier.is_incomplete]
            changed = applying.store(kind, complete, edit.revision)
            steps.queue_dependants(kind, changed)
            _conclude(kind, held)
            edit.unseen.update(edit.photo_ids - changed)
            # Any that it still holds have been mended meanwhile, and go back in the queue.
            self.lease.hand_back()
        # A photo erased or edited meanwhile must not keep renditions that were just made.
        files.erase_unclaimed([each.photo.key for each in dossiers if each not in held])


@contextmanager
def _refiner() -> Iterator[_Refiner]:
    with leases.Lease(Step).kept_alive() as lease, ThreadPoolExecutor(settings.CORES) as pool:
        yield _Refiner(lease, pool)


@contextmanager
def _resting_after() -> Iterator[None]:
    try:
        yield
    finally:
        for kind in STAGES:
            kind.rest()


def _is_queued(kind: StageKind) -> bool:
    return Step.objects.filter(stage=kind.name, status=Status.PENDING).exists()


def _next_steps(kind: StageKind, photos: Q, count: int) -> list[Step]:
    own = Step.objects.filter(stage=kind.name)
    rows = leases.unclaimed(own).filter(photos, version__lte=kind.version, photo__trashed_at=None)
    if kind.is_serial:
        rows = rows.exclude(photo__owner__in=leases.in_hand(own).values("photo__owner"))
    first = list(rows.order_by("-priority", "photo_id").only("photo", "attempts")[:count])
    # Only these are looked at, since all the rest of a backfill may be waiting for another stage.
    # If that one waits for an offline original, this goes ahead, and follows it later.
    needed = Step.objects.filter(
        ~leases.postponed(),
        stage__in=[each.name for each in kind.needs],
        photo__in=[step.photo_id for step in first],
        status=Status.PENDING,
    )
    held_up = set(needed.values_list("photo", flat=True))
    return [step for step in first if step.photo_id not in held_up]


def _threads() -> int:
    is_searching = Search.objects.filter(created_at__gte=timezone.now() - SEARCHING).exists()
    return max(1, settings.CORES // 2) if is_searching else int(settings.CORES)
