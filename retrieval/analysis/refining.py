"""Runs slow stages and backfills, in batches short enough to give way to anything more urgent."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.utils import timezone
from more_itertools import divide

from gallery.batches import batches
from gallery.media import faults, files
from gallery.models import Photo
from gallery.models.jobs import Status
from gallery.records.changes import changing
from retrieval.analysis import running, steps, versions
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
    with _refiner() as refiner:
        scheduled, worked = -np.inf, True
        while not (leases.stopping.is_set() or must_yield()):
            is_fresh = not worked or time.monotonic() - scheduled > SCHEDULE_SECONDS
            if is_fresh:
                steps.schedule()
                scheduled = time.monotonic()
            turns = [
                refiner.run_batch(kind) for kind in STAGES if _is_queued(kind) and not must_yield()
            ]
            if is_fresh and not any(turns):
                break
            worked = any(turns)


def hurry(kind: StageKind, photos: Q, seconds: float = np.inf) -> int:
    """Runs one stage here and now, for a caller who waits. Returns how many steps are left.

    `photos` is a condition on steps.
    """
    deadline, left = time.monotonic() + seconds, steps.waiting().filter(photos, stage=kind.name)
    with _refiner() as refiner:
        while time.monotonic() < deadline and not leases.stopping.is_set():
            steps.schedule_demand(kind)
            if not refiner.run_batch(kind, photos):
                if not leases.in_hand(left).exists():
                    break
                time.sleep(POLL_SECONDS)
    return left.count()


def redo_everywhere(kind: StageKind, progress: Progress) -> None:
    """For a job that has changed what the stage goes by. The job stands in for a step per photo."""
    ids = np.flatnonzero(masks.signed(Snapshot())).tolist()
    for number, batch in enumerate(batches(ids)):
        progress(number * len(batch) / len(ids))
        photos = Photo.objects.filter(pk__in=batch).only("key", "stored")
        dossiers = [Dossier(photo, is_new=False) for photo in photos]
        running.load_needs(kind, dossiers)
        if stage := running.prepare(kind, dossiers):
            running.compute(stage, dossiers)
        with changing(counted=False) as edit:
            standing = set(photos.values_list("pk", "key"))
            dossiers = [each for each in dossiers if (each.photo.pk, each.photo.key) in standing]
            edit.photo_ids.update(running.store(kind, dossiers, edit.revision))
            for dossier in dossiers:
                if error := dossier.failures.get(kind):
                    steps.fail(kind, dossier.photo, str(error))


class _Refiner:
    def __init__(self, lease: leases.Lease[Step], pool: ThreadPoolExecutor) -> None:
        self.lease = lease
        self.pool = pool
        self.sizes: dict[StageKind, int] = {}

    def run_batch(self, kind: StageKind, photos: Q | None = None) -> bool:
        """False if there was none to run."""
        threads, started = _threads(), time.monotonic()
        size = 1 if kind.is_serial else max(threads, self.sizes.get(kind, 0))
        rows = list(_runnable(kind).filter(photos or Q()).values_list("pk", "attempts")[:size])
        if not (rows and kind.can_refine()):
            return False
        # A step that a worker died on runs by itself, so that it can take no others with it.
        suspects = [pk for pk, attempts in rows if attempts]
        claimed = self.lease.claim(suspects[:1] or [pk for pk, _ in rows])
        prefetch_related_objects(claimed, "photo__links")  # So the threads need no connections.
        dossiers = [Dossier(step.photo, is_new=False) for step in claimed]
        for step, dossier in zip(claimed, dossiers, strict=True):
            if step.attempts > leases.MOST_ATTEMPTS:
                dossier.failures[kind] = faults.PhotoError(leases.GAVE_UP)
        running.load_needs(kind, dossiers)
        if stage := running.prepare(kind, dossiers):
            shares = map(list, divide(threads, dossiers))
            list(self.pool.map(partial(running.compute, stage), shares))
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
            changed = running.store(kind, complete, edit.revision)
            done = []
            for dossier in held:
                error = dossier.failures.get(kind)
                if dossier.is_incomplete or str(error) == files.OFFLINE:
                    steps.postpone(kind, dossier.photo)
                elif error:
                    steps.fail(kind, dossier.photo, str(error))
                else:
                    done.append(dossier.photo.pk)
            steps.drop([kind], done)
            versions.record([kind], done)
            steps.queue_dependants(kind, changed)
            steps.settle(edit.photo_ids)
            # Any that it still holds have been mended meanwhile, and go back in the queue.
            self.lease.hand_back()
        # A photo erased or edited meanwhile must not keep renditions that were just made.
        files.erase_unclaimed([each.photo.key for each in dossiers if each not in held])


@contextmanager
def _refiner() -> Iterator[_Refiner]:
    with leases.Lease(Step).kept_alive() as lease, ThreadPoolExecutor(settings.CORES) as pool:
        yield _Refiner(lease, pool)


def _is_queued(kind: StageKind) -> bool:
    return Step.objects.filter(stage=kind.name, status=Status.PENDING).exists()


def _runnable(kind: StageKind) -> QuerySet[Step]:
    own = Step.objects.filter(stage=kind.name)
    rows = leases.unclaimed(own).filter(version__lte=kind.version, photo__trashed_at=None)
    if kind.needs:
        needed = Step.objects.filter(stage__in=[each.name for each in kind.needs])
        rows = rows.exclude(Exists(needed.filter(photo=OuterRef("photo"), status=Status.PENDING)))
    if kind.is_serial:
        rows = rows.exclude(photo__owner__in=leases.in_hand(own).values("photo__owner"))
    return rows.order_by("-priority", "photo_id")


def _threads() -> int:
    is_searching = Search.objects.filter(created_at__gte=timezone.now() - SEARCHING).exists()
    return max(1, settings.CORES // 2) if is_searching else int(settings.CORES)
