"""Groups an owner's resized and re-encoded copies as they are indexed."""

from collections import defaultdict
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db.models import Count, F, Q

from gallery.models import Photo
from retrieval.engine import fingerprint as engine
from retrieval.engine.copies import are_copies
from retrieval.models import Fingerprint
from retrieval.services import signatures

KEYS = [f"key{number}" for number in range(engine.KEYS)]
# Blank pictures all share their keys, and comparing each with every other would be quadratic.
MOST_CANDIDATES = 2000
MOST_COMPARED = 8
PAGE = 30


def record(prints: Mapping[Photo, engine.Fingerprint]) -> None:
    """For photos of one owner whose signatures are already stored."""
    if not prints:
        return
    Fingerprint.objects.filter(photo__in=prints).delete()
    Fingerprint.objects.bulk_create(
        Fingerprint(photo=photo, bits=made.bits, **dict(zip(KEYS, made.keys, strict=True)))
        for photo, made in prints.items()
    )
    shared_key = Q()
    for number, key in enumerate(KEYS):
        shared_key |= Q(
            **{f"{key}__in": {k for made in prints.values() for k in made.similar_keys[number]}}
        )
    rows = Fingerprint.objects.filter(shared_key).values_list("photo", "photo__owner", "bits")
    candidates = list(rows[:MOST_CANDIDATES])
    for photo, made in prints.items():
        alike = [
            other
            for other, owner, bits in candidates
            if owner == photo.owner_id
            and other != photo.pk
            and engine.alike(made.bits, bytes(bits))
        ]
        if alike:
            others = signatures.vectors(alike[:MOST_COMPARED])
            _join(
                [
                    photo.pk,
                    *others.ids[are_copies(signatures.vectors([photo.pk]), others)[0]].tolist(),
                ]
            )


def _join(ids: list[int]) -> None:
    if len(ids) > 1:
        members = Fingerprint.objects.filter(photo__in=ids)
        groups = {group for group in members.values_list("group", flat=True) if group}
        first = min(groups or ids)
        Fingerprint.objects.filter(Q(photo__in=ids) | Q(group__in=groups - {first})).update(
            group=first
        )


def groups(user: User, after: int = 0) -> dict[int, list[Photo]]:
    """One page of the user's groups, each with its largest picture first."""
    copies = (
        Fingerprint.objects.filter(group__gt=after, photo__trashed_at=None)
        .alias(
            # An expression, so that the planner starts from the few grouped photos and not the
            # owner's.
            owner=F("photo__owner") + 0
        )
        .filter(owner=user.pk)
    )
    crowded = copies.values("group").annotate(n=Count("pk")).filter(n__gt=1).order_by("group")
    found = defaultdict(list)
    page = [row["group"] for row in crowded[:PAGE]]
    for row in copies.filter(group__in=page).select_related("photo").order_by("group"):
        found[row.group or 0].append(row.photo)
    return {
        group: sorted(
            photos, key=lambda photo: (-photo.width * photo.height, -photo.size, photo.pk)
        )
        for group, photos in found.items()
    }
