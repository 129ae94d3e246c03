"""Putting photos in albums, taking them out, and arranging them."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404

from gallery import access, accounts
from gallery.batches import among, batches
from gallery.imaging.opening import UnreadableError
from gallery.importing import intake, sources
from gallery.importing.sources import Incoming
from gallery.media import files, handouts
from gallery.models import Album, Import, Membership, Photo, Share
from gallery.models.jobs import Status
from gallery.records import placement, positions
from gallery.records.changes import changing


def with_covers(albums: QuerySet[Album]) -> QuerySet[Album]:
    shown = Membership.objects.filter(album=OuterRef("pk"), photo__trashed_at=None)
    shown = shown.exclude(photo__status=Status.FAILED)
    chosen = shown.filter(photo=OuterRef("chosen_cover")).values("photo")
    oldest = shown.order_by("moment", "photo_id").values("photo")[:1]
    return albums.select_related("owner").annotate(
        cover=Coalesce(Subquery(chosen), Subquery(oldest))
    )


def for_folder(owner: User, folder: Path, name: str | None, or_namesake: bool = True) -> Album:
    """The album of that `name`, or else the folder's own, even if it has been renamed.

    With `or_namesake`, one that has the folder's name counts as its own.
    If it was deleted there is a new one, which the photos of the old count as having left.
    """
    digest = "" if name else hashlib.sha256(os.fsencode(folder)).hexdigest()
    name = Album.name_for(name or folder.name)
    with changing():
        owned = Album.objects.filter(owner=owner).order_by("pk")
        former = list(owned.filter(folder=digest)) if digest else []
        former += owned.filter(name=name) if or_namesake or not digest else ()
        if album := next((each for each in former if not each.trashed_at), None):
            owned.filter(pk=album.pk, folder="").update(folder=digest)
            return album
        album = Album.objects.create(owner=owner, name=name, folder=digest)
        for each in former:
            for rows in (each.memberships, each.departures.filter(file_gone=False)):
                placement.record_departures(album, rows.values_list("photo", flat=True), False)
    return album


def add(user: User, album: Album, photo_ids: Collection[int]) -> list[int]:
    """Another owner's photos are copied, since an album holds only its owner's.

    Returns the ids that they have there, in the order given.
    """
    copies = {}
    photos = among(Photo.objects.all(), photo_ids)
    _check_places(user, album, [photo for photo in photos if photo.owner_id == album.owner_id])
    for batch in batches(photo.pk for photo in photos if photo.owner_id == album.owner_id):
        with changing(batch):
            access.album(user, album.pk, "edit")
            # Or a viewer could make a photo editable, or pass it on, by adding it to another album.
            access.checked_ids(user, batch, "edit")
            placement.join(album, Photo.objects.filter(pk__in=batch))
    if others := [photo for photo in photos if photo.owner_id != album.owner_id]:
        report = Import.objects.create(album=album, user=user)
        arrivals = list(intake.receive(report, _copies(user, others)))
        if refused := [each.item for each in arrivals if not each.item.photo]:
            reasons = [f"{item.path} was not copied. {item.reason}" for item in refused[:10]]
            raise ValidationError({"photos": reasons})
        copies = {each.incoming.copy_of: each.item.photo_id for each in arrivals}
    return list(dict.fromkeys(copies.get(photo) or photo for photo in photo_ids))


def set_order(album: Album, order: str) -> None:
    """The first order by hand starts from the one that the album had."""
    with changing():
        album.refresh_from_db()
        if order == Album.Order.BY_HAND and not album.is_arranged:
            sign = "-" if album.order == Album.Order.NEWEST else ""
            members = album.memberships.order_by(f"{sign}moment", f"{sign}photo_id")
            positions.number(members, list(members.values_list("pk", flat=True)))
            album.is_arranged = True
        album.order = order
        album.save(update_fields=["order", "is_arranged"])


def arrange(album: Album, photo_ids: Sequence[int], before: int | None = None) -> None:
    """This puts it in order by hand."""
    set_order(album, Album.Order.BY_HAND)
    with changing():
        positions.move(album.memberships.all(), photo_ids, before)


@contextmanager
def destination(user: User, album_id: int | None, name: str) -> Iterator[Album]:
    """An album to add to, or a new one, which stays only if something reaches it."""
    if album_id:
        yield access.album(user, album_id, "edit")
        return
    album = Album.objects.create(owner=user, name=name)
    try:
        yield album
    finally:
        Album.objects.filter(pk=album.pk, memberships=None).delete()


def remove(album: Album, photo_ids: Collection[int]) -> None:
    """A photo that is in no other album goes to the trash."""
    for batch in batches(photo_ids):
        with changing(batch):
            placement.leave(album, batch)


def move(user: User, source: Album, target: Album, photo_ids: Collection[int]) -> None:
    if source.owner_id != target.owner_id:
        raise ValidationError({"to": "That album has another owner. Add the photos to it instead."})
    if source != target:
        add(user, target, photo_ids)
        remove(source, photo_ids)


def share(album: Album, username: str, role: str, shows_places: bool | None = None) -> None:
    """Any `role` but a viewer's or an editor's ends the sharing. None leaves places as they are."""
    user = accounts.called(username)
    if user is None or user.pk == album.owner_id:
        raise ValidationError({"username": "Nobody else has this user name."})
    if role in Share.Role.values:
        given = {"role": role} | ({} if shows_places is None else {"shows_places": shows_places})
        Share.objects.update_or_create(album=album, user=user, defaults=given)
    else:
        album.shares.filter(user=user).delete()


def _check_places(user: User, album: Album, photos: list[Photo]) -> None:
    """Only the owner decides who learns where photos were taken."""
    if access.shows_places(album) and len(access.with_places(user, photos)) < len(photos):
        raise ValidationError(
            {"photos": "That album shows where photos were taken, so only the owner can add these."}
        )


def _copies(user: User, photos: list[Photo]) -> Iterator[Incoming]:
    """Each is open only until the next is asked for."""
    for photo in photos:
        try:
            with files.open_original(access.photo(user, photo.pk)) as original:
                if files.digest(original) != photo.sha256:
                    raise UnreadableError("Its original is damaged.")
            handout = handouts.of(photo, access.sees_place(user, photo))
        except (files.OfflineError, Http404, UnreadableError) as error:
            yield replace(sources.refused(photo.filename, str(error)), copy_of=photo.pk)
            continue
        with handout.file:
            yield replace(sources.uploaded(handout.name, handout.file), copy_of=photo.pk)
