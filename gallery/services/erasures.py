"""The digests by which a rescan knows what was erased, though nothing else of it is kept.

One is of the bytes. For a file in place another is of its path, since an edit does not make it a
new photo. That one lasts until a rescan finds the file gone.
"""

import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from gallery.batches import among, batches
from gallery.models import Erasure, Photo

FOLDER_DIGITS = 32


def path_digest(path: Path) -> str:
    """Its first half is the same for all the files of one folder."""
    return "".join(
        hashlib.sha256(os.fsencode(each)).hexdigest()[:FOLDER_DIGITS]
        for each in (path.parent, path)
    )


def remember(pairs: Iterable[tuple[int, str]]) -> None:
    """Each pair is an owner's id and a digest."""
    Erasure.objects.bulk_create(
        [Erasure(owner_id=owner, digest=digest) for owner, digest in pairs], ignore_conflicts=True
    )


def among_erased(owner_id: int, digests: Collection[str]) -> set[str]:
    erased = Erasure.objects.filter(owner=owner_id).values_list("digest", flat=True)
    going = Photo.objects.filter(owner=owner_id, erasing=True).values_list("sha256", flat=True)
    return {*among(erased, digests, "digest"), *among(going, digests, "sha256")}


def forget(owner_id: int, digests: Iterable[str]) -> None:
    for batch in batches(digests):
        Erasure.objects.filter(owner=owner_id, digest__in=batch).delete()


def forget_vanished(owner_id: int, paths: Iterable[Path]) -> None:
    """Frees the names of erased files that are no longer in the folders of `paths`."""
    if known := set(Erasure.objects.filter(owner=owner_id).values_list("digest", flat=True)):
        present = set(map(path_digest, paths))
        folders = {digest[:FOLDER_DIGITS] for digest in present}
        forget(owner_id, (each for each in known - present if each[:FOLDER_DIGITS] in folders))
