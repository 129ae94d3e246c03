"""Makes pending photos searchable, on every core, a batch at a time."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from django.conf import settings
from django.db.models import F, Q, QuerySet, prefetch_related_objects
from more_itertools import partition

from gallery.imaging.facts import Facts
from gallery.importing import reports
from gallery.media import faults, files
from gallery.models import Photo
from gallery.models.jobs import RELEASED, Status
from gallery.records.changes import changing
from retrieval.analysis import duplicates, predicting
from retrieval.engine import signature as engine
from retrieval.engine.encoder.runtime import ImageEncoder
from retrieval.engine.fingerprint import Fingerprint, fingerprint
from retrieval.jobs import leases
from retrieval.models import Extraction, Signature
from retrieval.store import encoders, index, model_cache

PER_CORE = 8
SYNC_SECONDS = 3
# Finished photos wait this long for the rest of their batch, and no longer.
BATCH_SECONDS = 1.5
# These take seconds each, so they go one at a time, beside the others.
HUGE_PIXELS = 60_000_000


@dataclass(frozen=True)
class Extracted:
    signature: engine.Signature
    fingerprint: Fingerprint
    facts: Facts | None  # if the original was decoded


# A reason, if the photo failed.
Outcome = Extracted | str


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
    with (
        leases.Lease(Photo).kept_alive() as lease,
        ThreadPoolExecutor(settings.CORES) as pool,
        ThreadPoolExecutor(1) as huge_pool,
    ):
        running: dict[Future[Outcome], Photo] = {}
        owner, synced = 0, time.monotonic()
        while True:
            earlier = list(running)
            ids = _next_in_turn(waiting().filter(only or Q()), owner, running.values())
            if not (ids or running):
                break
            encoder = encoders.image_encoder() if ids else None
            photos = lease.claim(ids) if ids else []
            # So that the threads need no connections of their own.
            prefetch_related_objects(photos, "links")
            for photo in photos:
                lane, owner = huge_pool if _is_huge(photo) else pool, photo.owner_id
                running[lane.submit(_extract, photo, encoder)] = photo
            if done := wait(earlier, BATCH_SECONDS).done:
                _store_sound(lease, {running.pop(f): f.result() for f in earlier if f in done})
                on_batch()
            if time.monotonic() - synced > SYNC_SECONDS:
                index.backend().sync()
                synced = time.monotonic()
    index.backend().sync()


def _is_huge(photo: Photo) -> bool:
    return photo.width * photo.height > HUGE_PIXELS


def _next_in_turn(
    photos: QuerySet[Photo], last_owner: int, running: Collection[Photo]
) -> list[int]:
    """Owners take turns, so that one's large import does not hold up another's few photos."""
    size = PER_CORE * settings.CORES
    # A photo that a worker died on runs by itself, so that it can take no others with it.
    if leases.stopping.is_set() or len(running) > size + 1 or any(p.attempts > 1 for p in running):
        return []
    queue = leases.unclaimed(photos).order_by("owner", "pk")
    queue = queue.only("attempts", "owner", "width", "height")
    if any(map(_is_huge, running)):
        queue = queue.alias(megapixels=F("width") * 1e-6 * F("height"))
        queue = queue.filter(megapixels__lt=HUGE_PIXELS / 1e6)
    rows = list(queue.filter(owner__gt=last_owner)[:size]) or list(queue[:size])
    if suspects := [photo.pk for photo in rows if photo.attempts]:
        return [] if running else suspects[:1]
    usual, huge = partition(_is_huge, (p for p in rows if p.owner_id == rows[0].owner_id))
    return [photo.pk for photo in [*usual, *list(huge)[:1]]]


def _extract(photo: Photo, encoder: ImageEncoder | None) -> Outcome:
    if photo.attempts > leases.MOST_ATTEMPTS:
        return leases.GAVE_UP
    try:
        with faults.blamed_on(photo):
            facts = None
            if not (working := files.kept(photo, "working")):
                made = files.render(photo)
                files.keep(photo, {"thumbnails": made.thumbnail, "working": made.working})
                working, facts = made.working, made.facts
            return Extracted(engine.extract(working, encoder), fingerprint(working), facts)
    except faults.PhotoError as error:
        return str(error)


def _store_sound(lease: leases.Lease[Photo], outcomes: dict[Photo, Outcome]) -> None:
    """If one photo spoils the batch's transaction, it fails alone."""
    try:
        with faults.blamed_on(*outcomes):
            _store(lease, outcomes)
    except faults.PhotoError as error:
        if len(outcomes) == 1:
            return _store(lease, dict.fromkeys(outcomes, str(error)))
        for photo, outcome in outcomes.items():
            _store_sound(lease, {photo: outcome})
    return None


def _store(lease: leases.Lease[Photo], outcomes: dict[Photo, Outcome]) -> None:
    done = {photo: outcome for photo, outcome in outcomes.items() if isinstance(outcome, Extracted)}
    forecast = predicting.Forecast({photo.pk: vars(made.signature) for photo, made in done.items()})
    with changing(photo.pk for photo in outcomes) as edit:
        # By key, since a photo whose file was edited meanwhile may have been claimed afresh.
        ours = lease.held().filter(pk__in=edit.photo_ids, erasing=False)
        keys = set(ours.values_list("pk", "key"))
        held = {photo.pk for photo in outcomes if (photo.pk, photo.key) in keys}
        done = {photo: made for photo, made in done.items() if photo.pk in held}
        for photo, made in done.items():
            if made.facts:
                files.record_facts(photo, made.facts)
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
    # A photo erased or edited meanwhile must not leave the renditions that were just made.
    files.erase_unclaimed([photo.key for photo in outcomes if photo.pk not in held])


def _finish(ids: list[int], status: Status, error: str = "") -> None:
    Photo.objects.filter(pk__in=ids).update(status=status, error=error, attempts=0, **RELEASED)
