"""How well photos lie on a picture. OpenCV is loaded only once someone asks."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from gallery.media import files
from gallery.models import Photo
from retrieval.store import caches

if TYPE_CHECKING:
    from retrieval.engine.geometry import Fit


def of(thumbnail: bytes, photos: Sequence[Photo], threads: int = 1) -> dict[int, "Fit"]:
    """By photo id. It does not use the database. A photo that lacks its thumbnail does not fit."""
    from retrieval.engine import geometry  # noqa: PLC0415

    picture, digest = geometry.Picture.read(thumbnail), hashlib.sha256(thumbnail).digest()

    def fit(photo: Photo) -> "Fit":
        found: Fit | None = caches.FITS.get(key := (digest, photo.sha256))
        if found is None and (theirs := files.kept(photo, "thumbnails")):
            caches.FITS.put(key, found := geometry.fit(picture, geometry.Picture.read(theirs)))
        return found or geometry.Fit()

    with ThreadPoolExecutor(threads) as pool:
        return {photo.pk: found for photo, found in zip(photos, pool.map(fit, photos), strict=True)}
