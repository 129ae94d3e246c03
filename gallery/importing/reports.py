"""What an import did, and trying its failures again."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate

from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404

from gallery import access
from gallery.batches import among, batches
from gallery.media import files
from gallery.models import Album, Import, ImportItem, Photo
from gallery.models.jobs import RESTARTED, Status
from gallery.records.changes import changing
from gallery.signals import photos_pending

Outcome = ImportItem.Outcome

# A file can be accepted by its header and still fail when it is decoded.
_UNDECODABLE = Q(photo__status=Status.FAILED)
GROUPS = {
    "added": Q(outcome=Outcome.ACCEPTED) & ~_UNDECODABLE,
    "duplicate": Q(outcome=Outcome.DUPLICATE) & ~_UNDECODABLE,
    "restored": Q(outcome=Outcome.RESTORED) & ~_UNDECODABLE,
    "updated": Q(outcome=Outcome.UPDATED) & ~_UNDECODABLE,
    "mended": Q(outcome=Outcome.MENDED) & ~_UNDECODABLE,
    "skipped": Q(outcome=Outcome.SKIPPED),
    "failed": Q(outcome=Outcome.REJECTED) | _UNDECODABLE,
}


def visible(user: User) -> QuerySet[Import]:
    """An editor sees only their own, since others' name photos that have left the album."""
    return Import.objects.filter(
        Q(user=user) | Q(album__owner=user), album__in=access.albums(user, "edit")
    ).select_related("album")


def get(user: User, import_id: int, album: Album | None = None) -> Import:
    return get_object_or_404(visible(user).filter(Q(album=album) if album else Q()), pk=import_id)


def counts(user: User, import_: Import) -> dict[str, int]:
    groups = GROUPS | {"indexing": Q(photo__status=Status.PENDING, photo__trashed_at=None)}
    return _known_to(user, import_).aggregate(
        **{name: Count("pk", filter=rows) for name, rows in groups.items()}
    )


def groups_shown(counts: dict[str, int]) -> list[str]:
    """The rare ones only where they apply."""
    return [
        name for name in GROUPS if counts[name] or name not in {"restored", "updated", "mended"}
    ]


def items(user: User, import_: Import, group: str = "") -> QuerySet[ImportItem]:
    rows = _known_to(user, import_).filter(GROUPS.get(group, Q()))
    return rows.select_related("photo").order_by("pk")


def _known_to(user: User, import_: Import) -> QuerySet[ImportItem]:
    """What the owner did with a photo after it left an editor's sight is not for the editor."""
    if import_.album.owner_id == user.pk:
        return import_.items.all()
    return import_.items.filter(Q(photo=None) | access.photo_filter(user, through="photo__"))


def already_arrived(user: User, album: Album, stamps: Iterable[str]) -> set[str]:
    """The stamps of files that are in the album now, and that sending again would not mend."""
    rows = ImportItem.objects.filter(
        imported_in__in=visible(user).filter(album=album),
        photo__memberships__album=album,
        photo__trashed_at=None,
        photo__stored=True,
        photo__damaged=False,
    )
    photos = {
        item.stamp: item.photo
        for item in among(rows.select_related("photo"), filter(None, stamps), "stamp")
        if item.photo
    }
    with ThreadPoolExecutor(files.CHECKERS) as pool:
        faults = pool.map(partial(files.fault_in, checksum=False), photos.values())
        return {stamp for stamp, fault in zip(photos, faults, strict=True) if not fault}


def forget_companions(photos: QuerySet[Photo]) -> None:
    """The lines for sidecars, videos and failed tries, which bear the names of these photos."""
    arrivals = ImportItem.objects.filter(photo__in=photos)
    stems = {
        (album, path.rpartition(".")[0] or path)
        for album, path in arrivals.values_list("imported_in__album", "path")
    }
    others = ImportItem.objects.filter(
        photo=None, imported_in__album__in=arrivals.values("imported_in__album")
    )
    companions = [
        pk
        for pk, album, path in others.values_list("pk", "imported_in__album", "path")
        if any((album, stem) in stems for stem in _stems(path))
    ]
    for batch in batches(companions):
        ImportItem.objects.filter(pk__in=batch).delete()


def _stems(path: str) -> Iterator[str]:
    """Of "a/._b.jpg.xmp": "a/b", "a/b.jpg" and "a/b.jpg.xmp"."""
    folder, slash, name = path.rpartition("/")
    return accumulate((folder + slash + name.removeprefix("._")).split("."), "{}.{}".format)


def retry(photos: QuerySet[Photo]) -> int:
    return requeue(photos.filter(status=Status.FAILED))


def requeue(photos: QuerySet[Photo]) -> int:
    ids = list(photos.values_list("pk", flat=True).distinct())
    for batch in batches(ids):
        with changing(batch):
            Photo.objects.filter(pk__in=batch).update(**RESTARTED)
    photos_pending.send(Photo)
    return len(ids)
