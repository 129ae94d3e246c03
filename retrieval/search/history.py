"""Searches as users keep them: the history, saved searches, and thumbs."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone
from more_itertools import chunked

from gallery import access
from gallery.batches import batches
from retrieval import limits
from retrieval.engine.parts import Box
from retrieval.models import QueryImage, Search, Thumb
from retrieval.search.clauses.examples import Examples
from retrieval.search.clauses.unwanted_examples import UnwantedExamples
from retrieval.search.query import Query
from retrieval.search.results import Results


def owned(user: User) -> QuerySet[Search]:
    return Search.objects.filter(user=user)


def get(user: User, search_id: int | str) -> Search:
    if search := owned(user).filter(pk=search_id).first():
        return search
    raise Http404("No such search.")


def create(user: User, query: Query, earlier: Search | None = None) -> Search:
    """A query that extends an `earlier` search keeps its thumbs, and leaves that one as it was."""
    examples = query.get(Examples)
    with transaction.atomic():
        search = Search.objects.create(user=user, query=query.as_json())
        if examples.images:
            search.images.add(*examples.images)
        if earlier and query.extends(Query(**earlier.query)):
            shown = {*examples.examples, *query.get(UnwantedExamples).exclude_examples}
            Thumb.objects.bulk_create(
                Thumb(search=search, photo_id=each.photo_id, relevant=each.relevant, box=each.box)
                for each in earlier.thumbs.order_by("pk")
                if each.photo_id not in shown
            )
    return search


def thumbs_of(search: Search) -> dict[int, bool]:
    """By photo id, the oldest first."""
    return dict(search.thumbs.order_by("pk").values_list("photo", "relevant"))


def results(user: User, search: Search) -> Results:
    rows = list(search.thumbs.order_by("pk").values_list("photo", "relevant", "box"))
    boxes = {photo: Box(**box) for photo, _, box in rows if box}
    return Results(user, Query(**search.query), {photo: up for photo, up, _ in rows}, boxes=boxes)


def change(search: Search, name: str | None = None, **ranking: Any) -> None:
    with transaction.atomic():
        search.refresh_from_db(from_queryset=Search.objects.select_for_update())
        search.name = search.name if name is None else name
        search.query = Query(**search.query | ranking).as_json()
        search.save(update_fields=["name", "query"])


def clear(user: User) -> None:
    owned(user).filter(name="").delete()
    QueryImage.objects.filter(user=user, searches=None).delete()


def give_thumbs(
    user: User,
    search: Search,
    relevant: Sequence[int],
    irrelevant: Sequence[int],
    forget: Sequence[int],
    boxes: Mapping[int, Box] = {},
) -> None:
    """A later thumb on a photo replaces the earlier one."""
    thumbs = dict.fromkeys(irrelevant, False) | dict.fromkeys(relevant, True)
    access.checked_ids(user, thumbs)
    kept = {photo: vars(box) for photo, box in boxes.items()}
    with transaction.atomic():
        Search.objects.select_for_update().filter(pk=search.pk).exists()
        for batch in batches([*thumbs, *forget]):
            search.thumbs.filter(photo__in=batch).delete()
        Thumb.objects.bulk_create(
            Thumb(search=search, photo_id=photo, relevant=up, box=kept.get(photo))
            for photo, up in thumbs.items()
        )
        if search.thumbs.count() > limits.THUMBS:
            raise ValidationError({"relevant": f"A search can have {limits.THUMBS:,} thumbs."})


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
