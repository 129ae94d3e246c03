"""Titles and tags, and the words by which they and file names are matched exactly."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from gallery import limits
from gallery.batches import among, batches
from gallery.models import Photo, Tag, Word
from gallery.services.changes import changing
from gallery.text import fold, words


def describe(photo: Photo, title: str | None = None, tags: Iterable[str] | None = None) -> None:
    """Replace whichever of the two is given."""
    with changing([photo.pk]):
        if title is not None:
            photo.title = title
            Photo.objects.filter(pk=photo.pk).update(title=title)
        if tags is not None:
            photo.tags.all().delete()
            store_tags((photo.pk, tag) for tag in tags)
        index_words([photo.pk])


def add_tags(pairs: Sequence[tuple[int, str]]) -> None:
    """Each pair is a photo id and a tag."""
    for batch in batches(pairs):
        with changing(photo_id for photo_id, _ in batch) as edit:
            store_tags(batch)
            index_words(edit.photo_ids)
            counts = Counter(
                among(Tag.objects.values_list("photo", flat=True), edit.photo_ids, "photo")
            )
            if max(counts.values(), default=0) > limits.TAGS_PER_PHOTO:
                raise ValidationError({"tags": f"A photo can have {limits.TAGS_PER_PHOTO} tags."})


def store_tags(pairs: Iterable[tuple[int, str]]) -> None:
    tags = [Tag(photo_id=photo_id, name=name, folded=fold(name)) for photo_id, name in pairs]
    Tag.objects.bulk_create([tag for tag in tags if tag.folded], ignore_conflicts=True)


def index_words(photo_ids: Collection[int]) -> None:
    for batch in batches(photo_ids):
        names = Photo.objects.filter(pk__in=batch).values_list(
            "pk", "filename", "title", "other_names"
        )
        texts = {(pk, text) for pk, name, title, others in names for text in (name, title, *others)}
        texts.update(Tag.objects.filter(photo__in=batch).values_list("photo", "name"))
        Word.objects.filter(photo__in=batch).delete()
        Word.objects.bulk_create(
            Word(photo_id=pk, word=word, phrase=f" {' '.join(found)} ")
            for pk, found in {(pk, tuple(words(text))) for pk, text in texts}
            for word in set(found)
        )


def exact_matches(text: str) -> QuerySet[Word]:
    """Rows for the photos with a file name, title or tag that has every word of `text`."""
    wanted = list(dict.fromkeys(words(text)))
    if not wanted:
        return Word.objects.none()
    rows = Word.objects.filter(word=rarest(wanted))
    if len(wanted) > 1 and not rows.exists():
        return Word.objects.none()
    for word in wanted:
        rows = rows.filter(phrase__contains=f" {word} ")
    return rows


def rarest(candidates: Sequence[str]) -> str:
    """The word to ask the index for: a number, or else the longest."""
    return max(candidates, key=lambda word: (not word.isalpha(), len(word)))
