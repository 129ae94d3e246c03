"""Keeps the name and path of a photo that is indexed in place as those of its file."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, F, OuterRef

from gallery.batches import among, batches, in_order
from gallery.importing import intake
from gallery.importing.links import Link
from gallery.media import files
from gallery.models import Album, Membership, Photo
from gallery.records import describing, naming, passages
from gallery.records.changes import changing


def follow_files(
    album: Album, current: list[Link], gone: list[Link], recognised: Collection[int]
) -> None:
    """The links are the album's own. `recognised` are the photos whose files were just read."""
    paths: dict[int, list[str]] = defaultdict(list)
    for link in current:
        paths[link.photo_id].append(link.path)
    former_names = defaultdict(set)
    for link in gone:
        former_names[link.photo_id].add(intake.file_name(link.path))

    suspects = {*recognised, *former_names, *_adopt(album)}
    own = Photo.objects.filter(path_album=album).values_list("pk", "path", "filename", "stored")
    for pk, path, name, stored in own:
        if path not in paths.get(pk, ()) or not (stored or path.rpartition("/")[2] == name):
            suspects.add(pk)
    for batch in batches(sorted(suspects & paths.keys())):
        moved = []
        for photo in in_order(Photo, batch):
            present = [intake.recorded_path(path) for path in paths[photo.pk]]
            # An upload keeps the name it came with, unless that was this file's.
            if not photo.stored or photo.filename in former_names[photo.pk]:
                _rename(photo, [intake.file_name(path) for path in present])
            if photo.path_album_id == album.pk and photo.path not in present:
                photo.path = present[-1]
                moved.append(photo)
        if moved:
            with changing((photo.pk for photo in moved), counted=False):
                Photo.objects.bulk_update(moved, ["path"])
                passages.refresh([photo.pk for photo in moved])


def _adopt(album: Album) -> list[int]:
    """Its photos that have left the album they came in through, as when a file changes folder."""
    at_home = Membership.objects.filter(photo=OuterRef("pk"), album=OuterRef("path_album"))
    strays = Photo.objects.filter(~Exists(at_home), links__album=album).exclude(path_album=album)
    members = album.memberships.values_list("photo", flat=True)
    ids = among(members, set(strays.values_list("pk", flat=True)), "photo")
    for batch in batches(ids):
        with changing(batch, counted=False):
            Photo.objects.filter(pk__in=batch).update(path_album=album, path=F("filename"))
            passages.refresh(batch)
    return ids


def _rename(photo: Photo, names: list[str]) -> None:
    """Unless a file of it still has its name, here or in another folder."""
    elsewhere = (intake.file_name(path.name) for path in files.current_paths(photo))
    if photo.filename not in names and photo.filename not in elsewhere:
        naming.rename(photo, names[-1])
        describing.revise([photo.pk], lambda *_: None)  # The name may hold its date.
