"""What an import did, and trying its failures again."""

from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.shortcuts import get_object_or_404

from gallery import access
from gallery.batches import batches
from gallery.models import Album, Import, ImportItem, Photo
from gallery.models.jobs import Status
from gallery.services.changes import changing
from gallery.signals import photos_pending

Outcome = ImportItem.Outcome

# A file can be accepted by its header and still fail when it is decoded.
_UNDECODABLE = Q(photo__status=Status.FAILED)
GROUPS = {
    "added": Q(outcome=Outcome.ACCEPTED) & ~_UNDECODABLE,
    "duplicate": Q(outcome=Outcome.DUPLICATE) & ~_UNDECODABLE,
    "skipped": Q(outcome=Outcome.SKIPPED),
    "failed": Q(outcome=Outcome.REJECTED) | _UNDECODABLE,
}


def visible(user: User) -> QuerySet[Import]:
    return Import.objects.filter(album__in=access.albums(user, "edit")).select_related("album")


def get(user: User, import_id: int, album: Album | None = None) -> Import:
    return get_object_or_404(visible(user).filter(Q(album=album) if album else Q()), pk=import_id)


def counts(batch: Import) -> dict[str, int]:
    groups = GROUPS | {"indexing": Q(photo__status=Status.PENDING, photo__trashed_at=None)}
    return batch.items.aggregate(
        **{name: Count("pk", filter=rows) for name, rows in groups.items()}
    )


def items(batch: Import, group: str = "") -> QuerySet[ImportItem]:
    return batch.items.filter(GROUPS.get(group, Q())).select_related("photo").order_by("pk")


def retry(photos: QuerySet[Photo]) -> int:
    return requeue(photos.filter(status=Status.FAILED))


def requeue(photos: QuerySet[Photo]) -> int:
    ids = list(photos.values_list("pk", flat=True).distinct())
    for batch in batches(ids):
        with changing(batch):
            Photo.objects.filter(pk__in=batch).update(status=Status.PENDING, error="", attempts=0)
    photos_pending.send(Photo)
    return len(ids)
