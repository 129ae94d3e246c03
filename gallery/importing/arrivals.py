"""Records examined files: which photo each one is, and whether it joins the album."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from gallery import access
from gallery.importing import erasures
from gallery.importing.sources import Incoming
from gallery.media.loose_files import Note
from gallery.metadata.reconciling import Source
from gallery.metadata.values import Statement
from gallery.models import (
    Departure,
    Description,
    Import,
    ImportItem,
    Label,
    LinkedFile,
    Membership,
    Photo,
    Sidecar,
    Tag,
)
from gallery.models.jobs import RESTARTED, Status
from gallery.records import describing, naming, passages, placement
from gallery.records.changes import changing
from gallery.signals import photo_edited, photos_pending

Outcome, TrashedFor = ImportItem.Outcome, Photo.TrashedFor

LEFT_OUT = "Its photo was deleted, or taken out of this album."
MENDED = "The stored original was damaged or missing, and has been mended."
WAS_ERASED = "You had erased it. It is back, as a new photo."
WAS_TRASHED = "It was in the trash. It is back, in its other albums too."
WAS_REMOVED = "It had been taken out of this album, and is back in it."


@dataclass
class Arrival:
    incoming: Incoming
    item: ImportItem
    # As it would be recorded if it is new. These two are None if the file is not a photo.
    photo: Photo | None = None
    statement: Statement | None = None
    link: LinkedFile | None = None
    sidecar: Sidecar | None = None
    # The keys under which its twins' originals were found damaged or missing.
    faulty_keys: set[str] = field(default_factory=set)
    # The digests by which it may have been erased: of its bytes, and perhaps of its picture.
    marks: set[str] = field(default_factory=set)

    @property
    def is_left_out(self) -> bool:
        return self.item.reason == LEFT_OUT


def twins(import_: Import, digests: list[str]) -> QuerySet[Photo]:
    """The photos that such bytes may be taken for. To an editor, no others exist."""
    photos = Photo.objects.filter(owner=import_.album.owner_id, sha256__in=digests, erasing=False)
    if import_.user and import_.user_id != import_.album.owner_id:
        editable = photos.filter(access.photo_filter(import_.user, "edit"))
        if access.shows_places(import_.album):  # Joining it must not show what others hide.
            editable = editable.filter(pk__in=import_.album.memberships.values("photo"))
        return editable.exclude(departures__album=import_.album)
    return photos


class Recording:
    """One transaction's worth of files. A `rescan` brings back nothing that was thrown out."""

    def __init__(self, import_: Import, rescan: bool, note: Note) -> None:
        self.import_ = import_
        self.album = import_.album
        self.rescan = rescan
        self.note = note
        self.fresh: list[Arrival] = []
        self.joining: list[Photo] = []

    def record(self, arrivals: list[Arrival]) -> None:
        assert self.import_.user
        offered = [(arrival, arrival.photo) for arrival in arrivals if arrival.photo]
        with changing() as edit:
            # The album may have been deleted or unshared since the request began.
            access.album(self.import_.user, self.album.pk, "edit")
            self._read_library(offered)
            edit.include(self.by_id)
            for arrival, new in offered:
                self._decide(arrival, new)
            edit.photo_ids.update(self._create())
            placement.join(self.album, {photo.pk: photo for photo in self.joining}.values())
            passages.refresh(edit.photo_ids)
            self._write_report(arrivals)
            if offered:
                transaction.on_commit(lambda: photos_pending.send(Photo))

    def _read_library(self, offered: list[tuple[Arrival, Photo]]) -> None:
        owner, digests = self.album.owner_id, [new.sha256 for _, new in offered]
        here = {"album": self.album, "photo": OuterRef("pk")}
        has_been_here = Exists(Membership.objects.filter(**here)) | Exists(
            Departure.objects.filter(**here)
        )
        # Of several twins, the one that this album knows, and then one that is not in the trash.
        found = twins(self.import_, digests).annotate(known=has_been_here)
        self.known = {photo.pk for photo in found if photo.known}
        self.candidates: list[Photo] = sorted(
            found, key=lambda photo: (photo.pk not in self.known, bool(photo.trashed_at), photo.pk)
        )
        named = [
            pk for each, _ in offered for pk in (each.incoming.continues, each.incoming.copy_of)
        ]
        self.by_id = Photo.objects.filter(erasing=False).in_bulk(filter(None, named))
        self.by_id |= {photo.pk: photo for photo in self.candidates}
        self.taken_out = set(placement.taken_out(self.album).filter(photo__in=self.by_id))
        marks = {mark for arrival, _ in offered for mark in arrival.marks}
        self.erased = erasures.known(owner, marks) if self.import_.user_id == owner else set()

    def _decide(self, arrival: Arrival, new: Photo) -> None:
        continued = self.by_id.get(arrival.incoming.continues or 0)
        if continued and continued.sha256 != new.sha256:
            if continued.stored:  # An uploaded original is never replaced.
                arrival.incoming = replace(arrival.incoming, continues=None, copy_of=continued.pk)
                continued = None
            elif self.rescan and new.sha256 in self.erased:
                return _leave_out(arrival)
            else:
                self._edit(continued, arrival, new)
        if not (photo := continued or self._twin(arrival, new)):
            return self._admit(arrival, new)
        arrival.item.photo = photo
        arrival.item.outcome = Outcome.UPDATED if continued else Outcome.DUPLICATE
        if photo.pk:
            self._absorb(photo, arrival, new)
            self._place(photo, arrival)
        else:
            naming.also_call(photo, new.filename)
        return None

    def _twin(self, arrival: Arrival, new: Photo) -> Photo | None:
        """It has no id yet if it came earlier in this batch."""
        # Someone else's upload of erased bytes must not carry them back into this album.
        only_known = self.rescan and new.sha256 in self.erased
        # Nor must copying a shared photo quietly restore one's own to its old albums.
        only_live = arrival.incoming.copy_of and not (self.rescan or arrival.link)
        usable = (
            photo
            for photo in self.candidates
            if (photo.pk in self.known or not only_known) and not (only_live and photo.trashed_at)
        )
        fresh = (each.photo for each in self.fresh if each.photo)
        return next((each for each in chain(usable, fresh) if each.sha256 == new.sha256), None)

    def _admit(self, arrival: Arrival, new: Photo) -> None:
        owner, was_erased = self.album.owner_id, bool(self.erased & arrival.marks)
        source = self._source(arrival)
        if self.rescan and (was_erased or (source and self._was_thrown_out(source))):
            # By every digest, so that it stays out through further edits and renames.
            marks = (*arrival.marks, erasures.name_digest(new.filename))
            erasures.remember((owner, mark) for mark in marks)
            return _leave_out(arrival)
        if not (new.stored or arrival.link):  # Its twin was counted on, and has been erased since.
            return _leave_out(arrival)
        arrival.item.photo, arrival.item.outcome = new, Outcome.ACCEPTED
        if was_erased:
            erasures.forget(owner, arrival.marks)
            arrival.item.outcome, arrival.item.reason = Outcome.RESTORED, WAS_ERASED
        self.fresh.append(arrival)
        return self.joining.append(new)

    def _source(self, arrival: Arrival) -> Photo | None:
        return self.by_id.get(arrival.incoming.copy_of or 0)

    def _edit(self, photo: Photo, arrival: Arrival, new: Photo) -> None:
        """The photo keeps all that people gave it, and is indexed again."""
        self.note(photo.key)
        read = ("sha256", "key", "size", "width", "height", "media_type")
        _update(photo, **{name: getattr(new, name) for name in read}, **RESTARTED)
        photo.links.update(modified_ns=0)  # Any other file of it holds the old bytes.
        describing.follow_edit(photo, arrival.statement or {})
        photo_edited.send(Photo, photo=photo)

    def _absorb(self, photo: Photo, arrival: Arrival, new: Photo) -> None:
        """Takes what a second arrival of the same bytes adds: a name, tags, a good original."""
        if naming.also_call(photo, new.filename):
            photo.save(update_fields=["other_names"])
        if source := self._source(arrival):
            naming.store_tags((photo.pk, tag.name) for tag in source.tags.order_by("pk"))
            own = describing.as_statement(photo, with_location=True)
            lacking = {k: v for k, v in self._copied(source).items() if v and not own.get(k)}
            if lacking:
                describing.revise([photo.pk], partial(_add_copied, lacking))
        mends = new.stored and (not photo.stored or photo.key in arrival.faulty_keys)
        if mends:
            if photo.stored:
                arrival.item.outcome, arrival.item.reason = Outcome.MENDED, MENDED
            self.note(photo.key)
            _update(photo, key=new.key, stored=True, damaged=False)
        elif new.stored and photo.damaged:
            _update(photo, damaged=False)
        # A new key needs new renditions.
        if mends or (arrival.link and photo.status == Status.FAILED):
            _update(photo, **RESTARTED)

    def _place(self, photo: Photo, arrival: Arrival) -> None:
        item, this = arrival.item, Photo.objects.filter(pk=photo.pk)
        if self.rescan and self._was_thrown_out(photo):
            if photo.trashed_for == TrashedFor.FILE_GONE:  # Its other albums still want it.
                placement.from_trash(this)
                placement.to_trash(placement.homeless(this), TrashedFor.HOMELESS)
                photo.refresh_from_db(fields=["trashed_at", "trashed_for"])
            item.outcome, item.reason = Outcome.SKIPPED, LEFT_OUT
            return
        if photo.trashed_at or photo.pk in self.taken_out:
            item.outcome = Outcome.RESTORED
            item.reason = WAS_TRASHED if photo.trashed_at else WAS_REMOVED
            self.taken_out.discard(photo.pk)
            placement.from_trash(this)
            photo.trashed_at, photo.trashed_for = None, ""
        if not self.rescan:
            erasures.forget(self.album.owner_id, self.erased & arrival.marks)
        self.joining.append(photo)

    def _was_thrown_out(self, photo: Photo) -> bool:
        return photo.pk in self.taken_out or photo.trashed_for in Photo.THROWN_OUT

    def _create(self) -> list[int]:
        photos = [arrival.photo for arrival in self.fresh if arrival.photo]
        descriptions = [self._describe(arrival) for arrival in self.fresh]
        Photo.objects.bulk_create(photos)
        if photos and not photos[0].pk:  # SQLite gives ids back only from 3.35.
            created = Photo.objects.filter(sha256__in=[photo.sha256 for photo in photos])
            ids = dict(created.values_list("key", "pk"))
            for photo in photos:
                photo.pk = ids[photo.key]
        Description.objects.bulk_create(descriptions)
        keywords = []
        for arrival, description in zip(self.fresh, descriptions, strict=True):
            if source := self._source(arrival):
                _inherit(description.photo, source, arrival)
            else:
                keywords += [(description.photo.pk, keyword) for keyword in description.keywords]
        naming.store_tags(keywords, typed=False)
        return [photo.pk for photo in photos]

    def _describe(self, arrival: Arrival) -> Description:
        assert arrival.photo
        statements = {Source.FILE: arrival.statement}
        if (source := self._source(arrival)) and arrival.link:
            statements = describing.of(source).statements  # `_inherit` goes on from there.
        elif source:
            statements[Source.COPIED] = self._copied(source)
        description = Description(photo=arrival.photo, statements=statements)
        describing.work_out(arrival.photo, description)
        return description

    def _copied(self, source: Photo) -> Statement:
        """Its tags are copied as tags."""
        said = describing.as_statement(source, access.sees_place(self.import_.user, source))
        return said | {"keywords": [], "title": source.title}

    def _write_report(self, arrivals: list[Arrival]) -> None:
        links = []
        for arrival in arrivals:
            if arrival.link and arrival.item.photo:
                arrival.link.photo = arrival.item.photo
                links.append(arrival.link)
        LinkedFile.objects.bulk_create(links)
        # A line that no photo takes along when it is erased would keep that photo's name.
        ImportItem.objects.bulk_create(
            each.item for each in arrivals if each.item.photo or not each.is_left_out
        )
        for sidecar in filter(None, (each.sidecar for each in arrivals)):
            if not sidecar.item.pk:  # SQLite gives ids back only from 3.35.
                sidecar.item = self.import_.items.filter(
                    stem=sidecar.item.stem, path=sidecar.item.path
                ).latest("pk")
            sidecar.save()


def _leave_out(arrival: Arrival) -> None:
    arrival.item.outcome, arrival.item.reason = Outcome.SKIPPED, LEFT_OUT


def _update(photo: Photo, **columns: object) -> None:
    vars(photo).update(columns)
    photo.save(update_fields=columns)


def _add_copied(lacking: dict[str, Any], _: Photo, description: Description) -> None:
    description.statements.setdefault(Source.COPIED, {}).update(lacking)


def _inherit(photo: Photo, source: Photo, arrival: Arrival) -> None:
    Tag.objects.bulk_create(
        Tag(photo=photo, name=tag.name, folded=tag.folded, typed=tag.typed)
        for tag in source.tags.order_by("pk")
    )
    if arrival.link:  # An edited file, parting from the photo that it was.
        describing.follow_edit(photo, arrival.statement or {})
        Label.objects.bulk_create(
            Label(photo=photo, **said)
            for said in source.labels.values("category_id", "belongs", "user_id", "at")
        )
