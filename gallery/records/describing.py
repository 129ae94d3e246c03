"""Keeps a photo's title, date, tags and description in step with what its sources say."""

from collections.abc import Callable, Collection, Iterable
from copy import deepcopy
from operator import attrgetter
from typing import Any

from gallery.batches import batches
from gallery.metadata import reconciling, values
from gallery.metadata.reconciling import Source
from gallery.metadata.values import Statement
from gallery.models import Description, Membership, Photo, Tag
from gallery.records import naming, passages
from gallery.records.changes import changing
from gallery.text import fold

PHOTO_COLUMNS = ["title", "camera", "taken_at", "stamped_at", "moment"]
OWN_COLUMNS = [each.name for each in Description._meta.concrete_fields if not each.primary_key]
_wording = attrgetter("caption", "people")
_filtered_by = attrgetter("place", "latitude", "rating")


def of(photo: Photo) -> Description:
    """Unsaved, for a photo from format 1 that has none yet."""
    if hasattr(photo, "description"):
        return photo.description
    taken = values.date(photo.taken_at and photo.taken_at.isoformat())
    said = values.stated(title=photo.title, camera=photo.camera, taken=taken)
    return Description(
        photo=photo,
        statements={Source.FORMAT_1: said},
        taken=taken,
        date_source="file" * bool(taken),
    )


def work_out(photo: Photo, description: Description) -> None:
    """Fills in the columns of both from the statements, and saves neither."""
    statements = description.statements
    found = reconciling.reconcile(statements, photo.filename)
    said = found.statement
    photo.title, photo.camera = said.get("title", ""), said.get("camera", "")
    photo.taken_at = values.start_of(said["taken"])
    photo.moment = photo.taken_at or photo.added_at
    in_file = statements.get(Source.FILE, statements.get(Source.FORMAT_1, {}))
    photo.stamped_at = values.start_of(in_file.get("taken", ""))
    for name in ("caption", "creator", "rights", "taken", "people", "hierarchies", "keywords"):
        setattr(description, name, said.get(name, ""))
    description.rating = said.get("rating")
    description.latitude, description.longitude = said["position"] or (None, None)
    description.place, description.date_source = found.place, found.date_source


def revise(photo_ids: Collection[int], edit: Callable[[Photo, Description], object]) -> set[int]:
    """Lets `edit` change each photo's statements. Returns the ids of those that a search can tell
    have changed.
    """
    changed: set[int] = set()
    for batch in batches(photo_ids):
        with changing(batch, counted=False) as change:
            photos = Photo.objects.filter(pk__in=batch, erasing=False).select_related("description")
            changed |= (seen := _revise(photos, edit))
            change.unseen.update(set(batch) - seen)
    return changed


def follow_edit(photo: Photo, statement: Statement) -> None:
    """Its file has been edited, and now says this."""
    revise([photo.pk], lambda _, description: take_file(description, statement, None))


def take_file(
    description: Description, statement: Statement, as_format_1: Statement | None
) -> None:
    """Records what the photo's file says now.

    Format 1 kept typed and read values in one field. Whatever differs from what it read from
    the file, `as_format_1`, was typed. If the file has changed since, all of it may have been.
    """
    statements = description.statements
    statements[Source.FILE] = statement
    if (had := statements.pop(Source.FORMAT_1, None)) is None:
        return
    read = as_format_1 or {}
    if had.get("title", "") != read.get("title", ""):
        statements[Source.TYPED] = {"title": had.get("title", "")} | statements.get(
            Source.TYPED, {}
        )
    tags, old = Tag.objects.filter(photo=description.photo_id), read.get("keywords", [])
    held = set(tags.values_list("folded", flat=True))
    tags.filter(folded__in=map(fold, old)).update(typed=False)
    # Format 1 garbled accents. A keyword that was removed in that form stays away in its right one.
    removed = {_ascii(keyword) for keyword in old if fold(keyword) not in held}
    old = old + [each for each in statement.get("keywords", ()) if _ascii(each) in removed]
    description.keywords = description.keywords + old


def as_statement(photo: Photo, with_location: bool) -> Statement:
    """All that is now said of the photo, with its tags for keywords."""
    said = reconciling.reconcile(of(photo).statements, photo.filename).statement
    said["keywords"] = tags = list(photo.tags.order_by("pk").values_list("name", flat=True))
    held = set(map(fold, tags))
    said["hierarchies"] = [path for path in said["hierarchies"] if fold(path[-1]) in held]
    if said.get("title") == reconciling.stand_in_title(said.get("caption", "")):
        del said["title"]
    return said if with_location else reconciling.without_location(said)


def _revise(photos: Iterable[Photo], edit: Callable[[Photo, Description], object]) -> set[int]:
    descriptions, changed, reworded = [], set(), set()
    for photo in photos:
        description = of(photo)
        before = {name: getattr(photo, name) for name in PHOTO_COLUMNS}
        described = _columns(description) if not description._state.adding else None
        wording, filtered_by = _wording(description), _filtered_by(description)
        edit(photo, description)
        keywords = description.keywords
        work_out(photo, description)
        description.keywords += _dismissed(photo, keywords, description.keywords)
        if _columns(description) != described:
            descriptions.append(description)
        if moved := {k: getattr(photo, k) for k in before if getattr(photo, k) != before[k]}:
            Photo.objects.filter(pk=photo.pk).update(**moved)
            changed.add(photo.pk)
        if _filtered_by(description) != filtered_by:
            changed.add(photo.pk)
        if "moment" in moved:
            Membership.objects.filter(photo=photo).update(moment=photo.moment)
        retagged = naming.follow_keywords(photo, keywords, description.keywords)
        if retagged or "title" in moved or _wording(description) != wording:
            reworded.add(photo.pk)
    Description.objects.bulk_create(
        descriptions, update_conflicts=True, update_fields=OWN_COLUMNS, unique_fields=["photo"]
    )
    passages.refresh(reworded)
    return changed | reworded


def _dismissed(photo: Photo, before: list[str], now: list[str]) -> list[str]:
    """Keywords that the files have lost, and whose tags a person had removed. They may return."""
    stated = set(map(fold, now))
    if not (lost := [keyword for keyword in before if fold(keyword) not in stated]):
        return []
    held = set(photo.tags.values_list("folded", flat=True))
    return [keyword for keyword in lost if fold(keyword) not in held]


def _columns(description: Description) -> list[Any]:
    return deepcopy([getattr(description, name) for name in OWN_COLUMNS])


def _ascii(text: str) -> str:
    return "".join(each if each.isascii() else "?" for each in text)
