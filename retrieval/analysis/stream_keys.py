"""Feature 1 from originals' own bit streams, read for the photos that someone searches by it."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

import numpy as np

from gallery.batches import among
from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, faults, files
from gallery.models import Photo
from gallery.records.changes import changing
from retrieval import sandboxed
from retrieval.engine.arrays import Mask, halves
from retrieval.engine.jpeg.categories import category_key
from retrieval.engine.jpeg.coefficients import read_luminance
from retrieval.jobs import leases, runner
from retrieval.models import StreamKey
from retrieval.store.snapshots import Snapshot


def of_file(original: IO[bytes] | None, working: bytes) -> bytes:
    """A file that is no JPEG, or one that libjpeg refuses, gets its working JPEG's key."""
    with suppress(UnreadableError):
        if original and (key := decoder.run(sandboxed.stream_key, original)):
            return key
    return halves(category_key(read_luminance(working).blocks))


def of_photo(photo: Photo) -> bytes:
    working = files.rendition(photo, "working")
    if photo.media_type == "image/jpeg":
        with suppress(files.OfflineError), files.open_original(photo) as original:
            return of_file(original, working)
    return of_file(None, working)


def request(snapshot: Snapshot, photos: Mask) -> int:
    """Queues those of `photos` that have no key, and says how many they are."""
    missing = photos & ~snapshot.mask("stream keys", lambda: StreamKey.objects.exclude(key=None))
    unasked = missing & ~snapshot.of(
        StreamKey.objects.filter(key=None).values_list("pk", flat=True)
    )
    if unasked.any():
        with changing():
            existing = among(
                Photo.objects.values_list("pk", flat=True), np.flatnonzero(unasked).tolist()
            )
            StreamKey.objects.bulk_create(
                [StreamKey(photo_id=pk) for pk in existing], ignore_conflicts=True
            )
        runner.announce()
    return int(missing.sum())


def read_requested(seconds: float = 5) -> bool:
    """False if none was waiting."""
    deadline, keys = time.monotonic() + seconds, {}
    for row in StreamKey.objects.filter(key=None).select_related("photo")[:500]:
        keys[row.pk] = b""
        with suppress(faults.PhotoError), faults.blamed_on(row.photo):
            keys[row.pk] = of_photo(row.photo)
        if time.monotonic() > deadline or leases.stopping.is_set():
            break
    if keys:
        with changing(keys):
            StreamKey.objects.bulk_update(
                [StreamKey(photo_id=pk, key=key) for pk, key in keys.items()], ["key"]
            )
    return bool(keys) and not leases.stopping.is_set()


def stored(ids: Iterable[int]) -> dict[int, bytes]:
    return {
        pk: bytes(key or b"") for pk, key in among(StreamKey.objects.values_list("pk", "key"), ids)
    }
