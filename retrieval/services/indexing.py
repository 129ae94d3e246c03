"""Makes pending photos searchable, on every core, a batch at a time."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from django.conf import settings
from django.db import connection
from django.db.models import F, Q, QuerySet
from more_itertools import partition

from gallery.imaging.opening import UnreadableError
from gallery.models import Photo
from gallery.models.jobs import Status
from gallery.services import files, reports
from gallery.services.changes import changing
from gallery.text import storable
from retrieval import model_cache, shortlist
from retrieval.engine import signature as engine
from retrieval.engine.encoder.runtime import ImageEncoder
from retrieval.engine.fingerprint import Fingerprint, fingerprint
from retrieval.models import Extraction, Signature
from retrieval.services import duplicates, encoders, leases, predicting

logger = logging.getLogger(__name__)

PER_CORE = 8
SYNC_SECONDS = 3


@dataclass(frozen=True)
class Extracted:
    signature: engine.Signature
    fingerprint: Fingerprint


# A reason, if the photo failed.
Batch = dict[Photo, Future[Extracted | str]]


def waiting() -> QuerySet[Photo]:
    """Without the model, a photo with its classical components has all it can get for now."""
    photos = Photo.objects.filter(status=Status.PENDING, trashed_at=None)
    return photos if model_cache.is_ready() else photos.filter(signature=None)


def requeue_outdated() -> None:
    """After an upgrade has changed a component. Search goes on without that one meanwhile."""
    if Extraction.read().layout != engine.FULL_LAYOUT:
        reports.requeue(outdated())
        Extraction.objects.update(layout=engine.FULL_LAYOUT)


def outdated() -> QuerySet[Photo]:
    return Photo.objects.filter(status=Status.READY).exclude(signature__layout=engine.FULL_LAYOUT)


def index_waiting(on_batch: Callable[[], object] = lambda: None, only: Q | None = None) -> None:
    """Until no photo is left unclaimed. The next batch is extracted while this one is written."""
    with leases.Lease(Photo).kept_alive() as lease, ThreadPoolExecutor(settings.CORES) as pool:
        batch: Batch = {}
        owner, synced = 0, time.monotonic()
        while True:
            ids, suspect = _next_in_turn(waiting().filter(only or Q()), owner)
            # A photo that a worker died on runs by itself, so that it can take no others with it.
            alone = batch and (suspect or any(photo.attempts > 1 for photo in batch))
            encoder = encoders.image_encoder() if ids else None
            photos = [] if alone or leases.stopping.is_set() else lease.claim(ids)
            following = {photo: pool.submit(_extract, photo, encoder) for photo in photos}
            if batch:
                _store(lease, {photo: future.result() for photo, future in batch.items()})
                on_batch()
            elif not following and (not ids or leases.stopping.is_set()):
                break
            if time.monotonic() - synced > SYNC_SECONDS:
                shortlist.index().sync()
                synced = time.monotonic()
            batch, owner = following, photos[0].owner_id if photos else owner
    shortlist.index().sync()


def _next_in_turn(photos: QuerySet[Photo], last_owner: int) -> tuple[list[int], bool]:
    """Owners take turns, so that one's large import does not hold up another's few photos."""
    queue = leases.unclaimed(photos).order_by("owner", "pk").values_list("pk", "attempts", "owner")
    size = PER_CORE * settings.CORES
    rows = list(queue.filter(owner__gt=last_owner)[:size]) or list(queue[:size])
    if suspects := [pk for pk, attempts, _ in rows if attempts]:
        return suspects[:1], True
    return [pk for pk, _, owner in rows if owner == rows[0][2]], False


def _extract(photo: Photo, encoder: ImageEncoder | None) -> Extracted | str:
    """Trouble with the disk or the network is not the photo's fault, so it is raised."""
    if photo.attempts > leases.MOST_ATTEMPTS:
        return leases.GAVE_UP
    try:
        working = files.rendition(photo, "working")
    except (UnreadableError, files.OfflineError) as error:
        return storable(str(error))
    except MemoryError:
        return "There was not enough memory to decode this photo."
    finally:
        connection.close()
    try:
        return Extracted(engine.extract(working, encoder), fingerprint(working))
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise
        logger.exception("Extraction failed for photo %s", photo.pk)
        return "Its features could not be extracted. The server's log has the cause."


def _store(lease: leases.Lease[Photo], outcomes: dict[Photo, Extracted | str]) -> None:
    done = {photo: outcome for photo, outcome in outcomes.items() if isinstance(outcome, Extracted)}
    forecast = predicting.Forecast({photo.pk: vars(made.signature) for photo, made in done.items()})
    with changing(photo.pk for photo in outcomes) as edit:
        held = set(
            lease.held().filter(pk__in=edit.photo_ids, erasing=False).values_list("pk", flat=True)
        )
        done = {photo: made for photo, made in done.items() if photo.pk in held}
        Signature.objects.filter(photo__in=done).delete()
        Signature.objects.bulk_create(
            Signature(photo=photo, revision=edit.revision, **vars(made.signature))
            for photo, made in done.items()
        )
        Extraction.read()
        Extraction.objects.update(indexed=F("indexed") + len(done))
        forecast.store({photo.pk for photo in done})
        duplicates.record({photo: made.fingerprint for photo, made in done.items()})
        partial, whole = partition(
            lambda photo: done[photo].signature.layout == engine.FULL_LAYOUT, done
        )
        for photos, status in ((whole, Status.READY), (partial, Status.PENDING)):
            _finish([photo.pk for photo in photos], status)
        for photo, outcome in outcomes.items():
            if photo.pk in held and isinstance(outcome, str):
                _finish([photo.pk], Status.FAILED, outcome)
    # A photo erased meanwhile must not leave the renditions that were just made.
    if lost := [photo for photo in outcomes if photo.pk not in held]:
        alive = Photo.objects.filter(pk__in=[photo.pk for photo in lost], erasing=False)
        for photo in set(lost) - set(alive):
            files.erase(photo.key)


def _finish(ids: list[int], status: Status, error: str = "") -> None:
    Photo.objects.filter(pk__in=ids).update(
        status=status, error=error, attempts=0, **leases.RELEASED
    )
