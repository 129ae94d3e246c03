"""An owner's resized and re-encoded copies.

Indexing groups lookalikes, cheaply. Their originals are compared later, and only true copies shown.
"""

import io
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from cachetools import TTLCache
from django.contrib.auth.models import User
from django.db.models import Count, F, Q, QuerySet
from PIL import Image

from gallery.imaging import renditions
from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, faults, files
from gallery.models import Photo
from gallery.records.changes import changing
from retrieval.engine import fingerprint as engine
from retrieval.engine import likeness
from retrieval.engine.copies import are_copies
from retrieval.models import Fingerprint
from retrieval.store import signatures

T = TypeVar("T")

KEYS = [f"key{number}" for number in range(engine.KEYS)]
# Blank pictures all share their keys, and comparing each with every other would be quadratic.
MOST_CANDIDATES = 2000
MOST_COMPARED = 8
# A photo's nearest lookalikes are compared as thumbnails, and the best of those as originals.
NEAREST, FINALISTS = 16, 3
THUMBNAIL_DIFFERENCE = 5
LOSSLESS = {"image/png", "image/tiff", "image/bmp", "image/gif"}
PAGE = 30
# A request compares for this long, if the worker has not got there yet.
REQUEST_SECONDS = 8

_comparing = threading.Lock()  # One at a time, since a comparison holds 100 MB.
_offline: TTLCache[int, bool] = TTLCache(500, 600)


@dataclass(frozen=True)
class Group:
    photos: list[Photo]  # the one to keep first
    # Those with nothing that the first lacks: no more pixels, date, title, tag, label or sharing.
    spare: list[int]


def record(prints: Mapping[Photo, engine.Fingerprint]) -> None:
    """For photos whose signatures are already stored."""
    for owner_id in {photo.owner_id for photo in prints}:
        _record(owner_id, {p: made for p, made in prints.items() if p.owner_id == owner_id})


def _record(owner_id: int, prints: Mapping[Photo, engine.Fingerprint]) -> None:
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
    owned = _owned_by(owner_id, Fingerprint.objects.filter(shared_key))
    rows = owned.values_list("photo", "bits")
    candidates = list(rows[:MOST_CANDIDATES])
    for photo, made in prints.items():
        alike = [
            other
            for other, bits in candidates
            if other != photo.pk and engine.alike(made.bits, bytes(bits))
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


def uncompared() -> QuerySet[Fingerprint]:
    return Fingerprint.objects.filter(group__isnull=False, reference=None, photo__trashed_at=None)


def compare_for(user: User) -> int:
    """As many of the user's as a request has time for. Returns how many still wait."""
    deadline = time.monotonic() + REQUEST_SECONDS
    if (waiting := _owned_by(user.pk, uncompared())).exists():
        compare_waiting(lambda: time.monotonic() > deadline, waiting)
    return waiting.count()


def compare_waiting(enough: Callable[[], bool], rows: QuerySet[Fingerprint] | None = None) -> None:
    """Within a group the largest go first, so that they become the references."""
    rows = (uncompared() if rows is None else rows).select_related("photo")
    while not enough():
        if _comparing.acquire(timeout=1):
            try:
                if not (first := rows.exclude(pk__in=list(_offline)).order_by("pk").first()):
                    return
                group = rows.filter(group=first.group).exclude(pk__in=list(_offline))
                _compare(group.order_by("-photo__width", "pk").first() or first)
            finally:
                _comparing.release()


def groups(user: User, after: int = 0) -> dict[int, Group]:
    """One page of the user's, by their references."""
    copies = _owned_by(
        user.pk, Fingerprint.objects.filter(reference__gt=after, photo__trashed_at=None)
    )
    crowded = copies.values("reference").annotate(n=Count("pk")).filter(n__gt=1)
    page = [row["reference"] for row in crowded.order_by("reference_id")[:PAGE]]
    found = defaultdict(list)
    rows = copies.filter(reference__in=page).select_related("photo").order_by("reference_id")
    related = ("tags", "labels", "links", "memberships__album__shares")
    for row in rows.prefetch_related(*(f"photo__{name}" for name in related)):
        found[row.reference_id or 0].append(row)
    return {reference: _group(rows) for reference, rows in found.items()}


def _owned_by(owner_id: int, rows: QuerySet[Fingerprint]) -> QuerySet[Fingerprint]:
    """By an expression, so that the planner starts from the few rows and not the owner's many."""
    return rows.alias(owner=F("photo__owner") + 0).filter(owner=owner_id)


def _group(rows: list[Fingerprint]) -> Group:
    has_shot = any(_is_dated(row.photo) and row.photo.media_type not in LOSSLESS for row in rows)
    at_hand = {row.photo for row in rows if files.is_at_hand(row.photo)}

    def merit(row: Fingerprint) -> tuple[object, ...]:
        photo = row.photo
        is_export = row.exported or (has_shot and photo.media_type in LOSSLESS)
        return (
            photo in at_hand,
            photo.media_type == "image/x-dcraw",
            not is_export,
            _pixels(photo),
            _is_dated(photo),
            _is_dated(photo) and photo.media_type in {"image/heic", "image/heif"},
            photo.size,
            -photo.pk,
        )

    kept, *others = (row.photo for row in sorted(rows, key=merit, reverse=True))
    spare = [
        photo.pk
        for photo in others
        if _pixels(photo) <= _pixels(kept)
        and _is_dated(photo) <= _is_dated(kept)
        and _work_on(photo) <= _work_on(kept)
    ]
    return Group([kept, *others], spare if kept in at_hand else [])


def _work_on(photo: Photo) -> set[object]:
    """What would be lost with it: what it says, what people said of it, and who sees it."""
    return {
        *([("title", photo.title)] if photo.title else []),
        *(("tag", tag.folded) for tag in photo.tags.all()),
        *(("label", label.category_id, label.belongs) for label in photo.labels.all()),
        *(("shared", each.album_id) for each in photo.memberships.all() if each.album.shares.all()),
    }


def _pixels(photo: Photo) -> int:
    return photo.width * photo.height


def _is_dated(photo: Photo) -> bool:
    return bool(photo.taken_at or photo.camera)


def _compare(row: Fingerprint) -> None:
    photo, match, exported = row.photo, None, None
    try:
        with faults.blamed_on(photo):
            match = _true_copy(row)
            exported = match and _export_among(photo, match)
    except faults.PhotoError as error:
        if isinstance(error.__cause__, files.OfflineError) and len(_offline) < _offline.maxsize:
            _offline[row.pk] = True
            return
    pair = [photo, match or photo]
    reference = max(pair[::-1], key=_pixels)
    with changing():
        rows = Fingerprint.objects.filter(
            photo__in=pair, photo__key__in=[each.key for each in pair]
        )
        if rows.count() == len(set(pair)):  # Neither has been edited or erased meanwhile.
            if match and reference == photo:
                # What matched a smaller picture may differ from this one in its detail.
                Fingerprint.objects.filter(reference=match.pk).update(reference=None)
            rows.update(reference=reference.pk)
            if exported:
                rows.filter(photo=exported).update(exported=True)


def _true_copy(row: Fingerprint) -> Photo | None:
    photo = row.photo
    references = Fingerprint.objects.filter(group=row.group, reference=F("pk"))
    if photo.taken_at:  # Two shots of a still scene differ in nothing else.
        references = references.filter(Q(photo__taken_at=photo.taken_at) | Q(photo__taken_at=None))
    distances = {
        pk: engine.distance(bytes(row.bits), bytes(bits))
        for pk, bits in references.values_list("pk", "bits")
    }
    nearest = Photo.objects.filter(pk__in=sorted(distances, key=distances.__getitem__)[:NEAREST])

    @cache
    def thumbnail(each: Photo) -> Image.Image:
        return Image.open(io.BytesIO(files.rendition(each, "thumbnails")), formats=["JPEG"])

    @cache
    def picture(each: Photo, sides: tuple[int, int]) -> Image.Image:
        return _from_original(each, renditions.picture_within, sides)

    def closely(other: Photo) -> float:
        sizes = [(each.width, each.height) for each in (photo, other)]
        shorter, longer = sorted(renditions.shrink_to(renditions.PREVIEW_SIDES, min(sizes)))
        ours, theirs = (picture(each, (shorter, longer + 1)) for each in (photo, other))
        return likeness.difference(ours, theirs, resized=sizes[0] != sizes[1])

    rough = {each: likeness.difference(thumbnail(photo), thumbnail(each), True) for each in nearest}
    finalists = sorted(rough, key=rough.__getitem__)[:FINALISTS]
    close = {each: closely(each) for each in finalists if rough[each] < THUMBNAIL_DIFFERENCE}
    return min((each for each in close if close[each] < 1), key=close.__getitem__, default=None)


def _export_among(first: Photo, second: Photo) -> Photo | None:
    """The larger file of two of one size, if it was made from the smaller."""
    small, large = sorted((first, second), key=lambda photo: photo.size)
    if (small.width, small.height) == (large.width, large.height):
        with suppress(UnreadableError):  # It may be too large to decode in full.
            source, copy = (_from_original(photo, renditions.centre) for photo in (small, large))
            steps = source.info.get("steps")
            # With the very same compression, only their metadata differs.
            is_twin = steps and steps == copy.info.get("steps")
            if not is_twin and small.media_type not in LOSSLESS:
                return large if likeness.is_made_from(copy, source, steps) else None
    return None


def _from_original(photo: Photo, work: Callable[..., T], *arguments: object) -> T:
    with files.open_original(photo) as original:
        return decoder.run(work, original, *arguments)
