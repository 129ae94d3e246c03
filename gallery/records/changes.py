"""The one way to change photos. It keeps albums' counts true and tells searches what moved."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Count, F, QuerySet

from gallery.batches import SIZE, batches
from gallery.models import Album, Change, Clock, Membership, Photo
from gallery.models.jobs import Status

# The columns of an album that count its photos.
COUNTS = [*Status.values, "refining"]


@dataclass(frozen=True)
class Edit:
    revision: int
    counted: bool
    photo_ids: set[int] = field(default_factory=set)  # Add each photo that the block creates.
    # Those of them of which nothing changed that a search can see, so that its masks still hold.
    unseen: set[int] = field(default_factory=set)
    before: Counter[tuple[int, str]] = field(default_factory=Counter)

    def include(self, photo_ids: Iterable[int]) -> None:
        """More existing photos, before anything about them is changed."""
        more = set(photo_ids) - self.photo_ids
        self.before.update(_tally(more if self.counted else ()))
        self.photo_ids.update(more)


def tick() -> int:
    """The next revision. Other writers wait from here until the transaction ends."""
    while not Clock.objects.filter(pk=1).update(revision=F("revision") + 1):
        Clock.read()
    return Clock.read().revision


@contextmanager
def changing(photo_ids: Iterable[int] = (), counted: bool = True) -> Iterator[Edit]:
    """A transaction that may change anything about the listed photos.

    If it cannot alter albums' counts, pass `counted=False`. Only then may it be nested.
    """
    with transaction.atomic():
        edit = Edit(tick(), counted)
        edit.include(photo_ids)
        yield edit
        shifts = _tally(edit.photo_ids if counted else ())
        shifts.subtract(edit.before)
        for (album, count), shift in shifts.items():
            if shift:
                Album.objects.filter(pk=album).update(**{count: F(count) + shift})
        Change.objects.bulk_create(
            [
                Change(photo=photo_id, revision=edit.revision)
                for photo_id in edit.photo_ids - edit.unseen
            ],
            update_conflicts=True,
            update_fields=["revision"],
            unique_fields=["photo"],
        )


@contextmanager
def changing_many(albums: QuerySet[Album]) -> Iterator[None]:
    """For too many photos to list, all within `albums`: searches start afresh."""
    with transaction.atomic():
        Clock.objects.update(sweeping_revision=tick())
        yield
        recount(albums)


@contextmanager
def recounting(photos: QuerySet[Photo]) -> Iterator[None]:
    """For a change that albums count and no search can see, to a few photos or to all."""
    with changing() as edit:
        some = list(photos.values_list("pk", flat=True)[:SIZE])
        if is_few := len(some) < SIZE:
            edit.include(some)
            edit.unseen.update(some)
        yield
        if not is_few:
            recount(Album.objects.all())


def recount(albums: QuerySet[Album]) -> int:
    """Returns how many albums' counts were wrong."""
    counts, wrong = _count(Membership.objects.filter(album__in=albums)), 0
    for album in albums.all():
        true = {count: counts[album.pk, count] for count in COUNTS}
        wrong += Album.objects.filter(pk=album.pk).exclude(**true).update(**true)
    return wrong


def _tally(photo_ids: Collection[int]) -> Counter[tuple[int, str]]:
    parts = (_count(Membership.objects.filter(photo__in=batch)) for batch in batches(photo_ids))
    return sum(parts, Counter())


def _count(memberships: QuerySet[Membership]) -> Counter[tuple[int, str]]:
    present = memberships.filter(photo__trashed_at=None)
    rows = present.values_list("album", "photo__status", "photo__refining").annotate(n=Count("pk"))
    counts: Counter[tuple[int, str]] = Counter()
    for album, status, refining, number in rows:
        counts[album, status] += number
        counts[album, "refining"] += number * (refining and status == Status.READY)
    return counts
