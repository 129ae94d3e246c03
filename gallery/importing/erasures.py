"""The digests by which a rescan knows what was erased, though nothing else of it is kept.

They are of its bytes; of its picture, which new keywords leave as it is; and of its names, which
say that a file is worth decoding.
"""

import hashlib
from collections.abc import Collection, Iterable

from gallery.batches import among, batches
from gallery.models import Erasure, Photo

# So short that countless names share one, and none can be worked out from it.
NAME_DIGITS = 5


def name_digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:NAME_DIGITS]


def picture_digest(working_jpeg: bytes) -> str:
    return hashlib.sha256(b"picture" + working_jpeg).hexdigest()


def remember(pairs: Iterable[tuple[int, str]]) -> None:
    """Each pair is an owner's id and a digest."""
    Erasure.objects.bulk_create(
        [Erasure(owner_id=owner, digest=digest) for owner, digest in pairs], ignore_conflicts=True
    )


def known(owner_id: int, digests: Collection[str]) -> set[str]:
    erased = Erasure.objects.filter(owner=owner_id).values_list("digest", flat=True)
    going = Photo.objects.filter(owner=owner_id, erasing=True).values_list("sha256", flat=True)
    return {*among(erased, digests, "digest"), *among(going, digests, "sha256")}


def forget(owner_id: int, digests: Iterable[str]) -> None:
    for batch in batches(digests):
        Erasure.objects.filter(owner=owner_id, digest__in=batch).delete()
