"""Feature 1 from an original's own bit stream. It is slow to read, and few people search by it."""

from contextlib import suppress
from typing import IO

from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, files
from gallery.models import Photo
from retrieval import sandboxed
from retrieval.analysis.stage import Dossier, Pace, Stage
from retrieval.engine.arrays import halves
from retrieval.engine.jpeg.categories import category_key
from retrieval.engine.jpeg.coefficients import read_luminance


class StreamKeys(Stage[bytes]):
    name = "stream_key"
    label = "Originals' bit streams"
    pace = Pace.ON_DEMAND

    def compute(self, dossier: Dossier) -> bytes:
        return _of_original(dossier.photo, dossier.working)


def of_file(original: IO[bytes] | None, working: bytes) -> bytes:
    """A file that is no JPEG, or one that libjpeg refuses, gets its working JPEG's key."""
    with suppress(UnreadableError):
        if original and (key := decoder.run(sandboxed.stream_key, original)):
            return key
    return halves(category_key(read_luminance(working).blocks))


def of_photo(photo: Photo, working: bytes) -> bytes:
    """For someone who is waiting, the working JPEG stands in for an offline original."""
    with suppress(files.OfflineError):
        return _of_original(photo, working)
    return of_file(None, working)


def _of_original(photo: Photo, working: bytes) -> bytes:
    if photo.media_type != "image/jpeg":
        return of_file(None, working)
    with files.open_original(photo) as original:
        return of_file(original, working)
