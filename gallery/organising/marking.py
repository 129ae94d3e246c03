"""A person's picks, which they gather and put in order, and their favourites."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from gallery import access, limits
from gallery.batches import among, batches
from gallery.models import Favourite, Pick
from gallery.records import positions


def picks(user: User) -> QuerySet[Pick]:
    """In order, less those that the user cannot see for now."""
    visible = access.photo_filter(user, through="photo__")
    return Pick.objects.filter(visible, user=user).order_by("position", "pk")


def picked_ids(user: User) -> list[int]:
    return list(picks(user).values_list("photo", flat=True))


def pick(user: User, photo_ids: Sequence[int]) -> None:
    """To the end. One that is picked already keeps its place."""
    with _one_at_a_time(user) as rows:
        Pick.objects.bulk_create(
            [
                Pick(user=user, photo_id=photo, position=position)
                for position, photo in enumerate(photo_ids, positions.after_last(rows))
            ],
            ignore_conflicts=True,
        )
        if picks(user).count() > limits.PICKS:
            raise ValidationError({"photos": f"You can have {limits.PICKS:,} picks."})


def arrange(user: User, photo_ids: Sequence[int], before: int | None = None) -> None:
    with _one_at_a_time(user) as rows:
        positions.move(rows, photo_ids, before)


def favour(user: User, photo_ids: Collection[int]) -> None:
    marks = [Favourite(user=user, photo_id=photo) for photo in photo_ids]
    Favourite.objects.bulk_create(marks, ignore_conflicts=True)


def unmark(kind: type[Pick | Favourite], user: User, photo_ids: Collection[int]) -> None:
    for batch in batches(photo_ids):
        kind.objects.filter(user=user, photo__in=batch).delete()


def marked(kind: type[Pick | Favourite], user: User, photo_ids: Collection[int]) -> set[int]:
    """Those of them that have the mark."""
    rows = kind.objects.filter(user=user).values_list("photo", flat=True)
    return set(among(rows, photo_ids, "photo"))


@contextmanager
def _one_at_a_time(user: User) -> Iterator[QuerySet[Pick]]:
    """Two devices may pick at once."""
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).filter(pk=user.pk).exists()
        yield Pick.objects.filter(user=user)
