"""Tags and file names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from django.core.exceptions import ValidationError
from more_itertools import constrained_batches

from gallery import limits
from gallery.batches import among
from gallery.models import Passage, Photo, Tag
from gallery.records import passages
from gallery.records.changes import changing
from gallery.text import fold

# Of tags, in one transaction, for which all other writers wait.
CHARACTERS_AT_ONCE = 20_000


def retag(
    photo: Photo,
    tags: Iterable[str] | None = None,
    add_tags: Iterable[str] = (),
    remove_tags: Iterable[str] = (),
) -> None:
    """Changes only what is given. `tags` replaces them all."""
    with changing([photo.pk], counted=False):
        if tags is not None:
            from_file = set(photo.tags.filter(typed=False).values_list("folded", flat=True))
            photo.tags.all().delete()
            store_tags((photo.pk, name) for name in tags)
            photo.tags.filter(folded__in=from_file).update(typed=False)
        photo.tags.filter(folded__in=map(fold, remove_tags)).delete()
        store_tags((photo.pk, name) for name in add_tags)
        if add_tags:
            _check_count(photo.tags.count())
        passages.refresh([photo.pk])


def tag_photos(pairs: Sequence[tuple[int, str]]) -> None:
    """Each pair is a photo id and a tag. If any photo would have too many, none is tagged."""
    folded, held = cache(fold), defaultdict(set)
    tags = Tag.objects.values_list("photo", "folded")
    for photo_id, tag in among(tags, {photo_id for photo_id, _ in pairs}, "photo"):
        held[photo_id].add(tag)
    new = set()
    for photo_id, name in pairs:
        if folded(name) and folded(name) not in held[photo_id]:
            held[photo_id].add(folded(name))
            _check_count(len(held[photo_id]))
            new.add((photo_id, name))
    for batch in constrained_batches(pairs, CHARACTERS_AT_ONCE, get_len=lambda pair: len(pair[1])):
        added = new.intersection(batch)
        new -= added
        rows = passages.with_terms((pk, Passage.Kind.TAG.value, name) for pk, name in added)
        with changing((photo_id for photo_id, _ in batch), counted=False):
            store_tags(batch)
            passages.add(rows)


def store_tags(pairs: Iterable[tuple[int, str]], typed: bool = True) -> None:
    """A tag that is already there keeps its spelling. Once typed, it stays typed."""
    tags: dict[tuple[int, str], Tag] = {}
    for photo_id, name in pairs:
        if folded := fold(name):
            tag = Tag(photo_id=photo_id, name=name, folded=folded, typed=typed)
            tags.setdefault((photo_id, folded), tag)
    if typed:
        Tag.objects.bulk_create(
            tags.values(),
            update_conflicts=True,
            update_fields=["typed"],
            unique_fields=["photo", "folded"],
        )
    else:
        Tag.objects.bulk_create(tags.values(), ignore_conflicts=True)


def follow_keywords(photo: Photo, before: Iterable[str], now: Sequence[str]) -> bool:
    """Follows what changed in the photo's files, and leaves what a person did here.

    Returns whether anything had.
    """
    had = set(map(fold, before))
    gone, new = had - set(map(fold, now)), [name for name in now if fold(name) not in had]
    if gone:
        photo.tags.filter(typed=False, folded__in=gone).delete()
    store_tags(((photo.pk, name) for name in new), typed=False)
    return bool(gone or new)


def also_call(photo: Photo, name: str) -> bool:
    """Returns whether that changed `other_names`."""
    if is_new := name not in (photo.filename, *photo.other_names):
        photo.other_names = [*photo.other_names[1 - limits.OTHER_NAMES :], name]
    return is_new


def rename(photo: Photo, name: str) -> None:
    """It is still found by the name it had."""
    with changing([photo.pk], counted=False):
        photo.refresh_from_db(fields=["filename", "other_names"])
        former, photo.filename = photo.filename, name
        photo.other_names = [other for other in photo.other_names if other != name]
        also_call(photo, former)
        photo.save(update_fields=["filename", "other_names"])
        passages.refresh([photo.pk])


def _check_count(tags: int) -> None:
    if tags > limits.TAGS_PER_PHOTO:
        raise ValidationError({"tags": f"A photo can have {limits.TAGS_PER_PHOTO} tags."})
