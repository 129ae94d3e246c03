"""Keeps the texts that a photo is found by in step with its rows. Call within a `changing`."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from django.db.models import QuerySet

from gallery import terms
from gallery.batches import batches, insert
from gallery.metadata.reconciling import stand_in_title
from gallery.models import Passage, Photo, Tag

Kind = Passage.Kind
Text = tuple[int, int, str]  # a photo's id, a kind, and the text
Row = tuple[int, int, str, str]  # and its terms


def refresh(photo_ids: Collection[int]) -> None:
    for batch in batches(photo_ids):
        texts = texts_of(Photo.objects.filter(pk__in=batch), Tag.objects.filter(photo__in=batch))
        _replace(Passage.objects.filter(photo__in=batch).exclude(kind=Kind.PICTURE), set(texts))


def set_picture_texts(texts: Mapping[int, str]) -> None:
    """By photo id. An empty one removes what the photo had."""
    for batch in batches(texts):
        new = {(pk, Kind.PICTURE.value, texts[pk]) for pk in batch if texts[pk]}
        _replace(Passage.objects.filter(photo__in=batch, kind=Kind.PICTURE), new)


def texts_of(photos: QuerySet[Any], tags: QuerySet[Any]) -> Iterator[Text]:
    described = ("description__caption", "description__people")
    columns = photos.values_list("pk", "filename", "other_names", "path", "title", *described)
    for pk, name, other_names, path, title, caption, people in columns:
        by_kind = {
            Kind.NAME: [name, *other_names],
            Kind.FOLDER: [path.rpartition("/")[0]],
            Kind.TITLE: [] if title == stand_in_title(caption or "") else [title],
            Kind.CAPTION: [caption],
            Kind.PERSON: people or [],
        }
        yield from ((pk, kind.value, text) for kind in by_kind for text in by_kind[kind] if text)
    yield from ((pk, Kind.TAG.value, name) for pk, name in tags.values_list("photo", "name"))


def with_terms(texts: Iterable[Text]) -> list[Row]:
    stored = cache(terms.stored)  # Many photos share a folder or a tag.
    return [(pk, kind, text, stored(text)) for pk, kind, text in texts]


def add(rows: list[Row]) -> None:
    insert(Passage, ["photo", "kind", "text", "terms"], rows)


def _replace(old: QuerySet[Passage], new: set[Text]) -> None:
    held = list(old.values_list("pk", "photo", "kind", "text"))
    for batch in batches(row[0] for row in held if row[1:] not in new):
        Passage.objects.filter(pk__in=batch).delete()
    add(with_terms(new - {row[1:] for row in held}))
