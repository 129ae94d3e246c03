"""Searches as users keep them: history, thumbs, and what to do with the matches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone
from more_itertools import chunked

from gallery import access, spreadsheets
from gallery.batches import batches, in_order
from gallery.labelling import labels
from gallery.models import Category, Photo
from gallery.organising import downloads
from retrieval import limits
from retrieval.engine.ranking.variety import varied
from retrieval.models import Judgement, QueryImage, Search
from retrieval.search.query import Query
from retrieval.search.results import Results
from retrieval.search.scopes import Scope
from retrieval.store.snapshots import Snapshot

Which = Literal["relevant", "good", "selected"]

VARIETY = 40


def owned(user: User) -> QuerySet[Search]:
    return Search.objects.filter(user=user)


def get(user: User, search_id: int | str) -> Search:
    if search := owned(user).filter(pk=search_id).first():
        return search
    raise Http404("No such search.")


def create(user: User, query: Query, earlier: Search | None = None) -> Search:
    """A refinement of an `earlier` search keeps its thumbs, and leaves that one as it was."""
    with transaction.atomic():
        search = Search.objects.create(user=user, query=query.stored())
        if query.images:
            search.images.add(*query.images)
        if earlier and query.extends(Query(**earlier.query)):
            thumbs = earlier.judgements.exclude(
                photo__in=query.examples + query.exclude_examples
            ).order_by("pk")
            Judgement.objects.bulk_create(
                Judgement(search=search, photo_id=old.photo_id, relevant=old.relevant)
                for old in thumbs
            )
    return search


def results(user: User, search: Search) -> Results:
    thumbs = dict(search.judgements.order_by("pk").values_list("photo", "relevant"))
    return Results(user, Query(**search.query), thumbs)


def change(search: Search, name: str | None = None, **ranking: Any) -> None:
    with transaction.atomic():
        search.refresh_from_db(from_queryset=Search.objects.select_for_update())
        search.name = search.name if name is None else name
        search.query = Query(**search.query | ranking).stored()
        search.save(update_fields=["name", "query"])


def clear_history(user: User) -> None:
    owned(user).filter(name="").delete()
    QueryImage.objects.filter(user=user, searches=None).delete()


def propose(user: User, search: Search, name: str) -> Category:
    """The examples count as thumbs up."""
    thumbs = dict.fromkeys(Query(**search.query).examples, True) | dict(
        search.judgements.values_list("photo", "relevant")
    )
    if not (visible := access.visible_ids(user, thumbs)):
        raise ValidationError("Give some thumbs first: they become the proposed labels.")
    labels.propose(
        category := labels.category_named(name), {photo: thumbs[photo] for photo in visible}
    )
    return category


def judge(
    user: User,
    search: Search,
    relevant: Sequence[int],
    irrelevant: Sequence[int],
    forget: Sequence[int],
) -> None:
    """A later thumb on a photo replaces the earlier one."""
    thumbs = dict.fromkeys(irrelevant, False) | dict.fromkeys(relevant, True)
    access.checked_ids(user, thumbs)
    with transaction.atomic():
        Search.objects.select_for_update().filter(pk=search.pk).exists()
        for batch in batches([*thumbs, *forget]):
            search.judgements.filter(photo__in=batch).delete()
        Judgement.objects.bulk_create(
            Judgement(search=search, photo_id=photo, relevant=up) for photo, up in thumbs.items()
        )
        if search.judgements.count() > limits.JUDGEMENTS:
            raise ValidationError({"relevant": f"A search can have {limits.JUDGEMENTS:,} thumbs."})


def chosen(
    user: User, search: Search, which: Which, selected: Sequence[int] = ()
) -> dict[int, float | None]:
    """Photo ids in order, each with its score if it has one. Good matches include the thumbed-
    up.
    """
    if which == "selected":
        return dict.fromkeys(access.checked_ids(user, selected))
    found = results(user, search)
    liked: dict[int, float | None] = dict.fromkeys(
        photo for photo, up in found.thumbs.items() if up
    )
    return (
        liked | {hit.photo: round(hit.score, 4) for hit in found.good()}
        if which == "good"
        else liked
    )


def as_csv(user: User, scores: Mapping[int, float | None]) -> Iterator[bytes]:
    def lines() -> Iterator[list[object]]:
        yield [
            "rank",
            "photo",
            "filename",
            "title",
            "score",
            "taken_at",
            "camera",
            "width",
            "height",
        ]
        for rank, photo in enumerate(downloads.while_visible(user, scores), 1):
            taken = photo.taken_at and f"{photo.taken_at:%Y-%m-%d %H:%M:%S}"
            yield [
                rank,
                photo.pk,
                photo.filename,
                photo.title,
                scores[photo.pk],
                taken,
                photo.camera,
                photo.width,
                photo.height,
            ]

    return spreadsheets.write(lines())


def variety(user: User, seed: int) -> list[Photo]:
    """Photos as unlike each other as the library offers, for someone with no query."""
    return list(in_order(Photo, varied(Scope(Snapshot(), user, []).sample, VARIETY, seed).tolist()))


def expire() -> None:
    """A search that is not saved goes with its query image, or at the end of its life."""
    now, unsaved = timezone.now(), Search.objects.filter(name="")
    recent = Search.objects.filter(Q(created_at__gte=now - limits.QUERY_IMAGE_LIFE) | ~Q(name=""))
    images = QueryImage.objects.filter(created_at__lt=now - limits.QUERY_IMAGE_LIFE).exclude(
        searches__in=recent
    )
    for old in (
        unsaved.filter(images__in=images),
        unsaved.filter(created_at__lt=now - limits.HISTORY_LIFE),
        images,
    ):
        for batch in chunked(list(old.values_list("pk", flat=True)), 200):
            old.model._default_manager.filter(pk__in=batch).delete()
