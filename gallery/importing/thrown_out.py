"""Knows a file that was thrown out of an album even after its metadata has been edited."""

from collections import defaultdict
from typing import IO

from django.db.models import Q

from gallery.imaging.renditions import render
from gallery.importing import erasures
from gallery.media import decoder, files
from gallery.models import Album, Erasure, Photo
from gallery.records import placement


class ThrownOut:
    """Only a file that has the name of such a photo is decoded, to see if it has its picture."""

    def __init__(self, album: Album) -> None:
        thrown_out = Q(trashed_for__in=Photo.THROWN_OUT) | Q(pk__in=placement.taken_out(album))
        photos = Photo.objects.filter(thrown_out, owner=album.owner_id)
        self.by_name: dict[str, list[Photo]] = defaultdict(list)
        for photo in photos.only("key", "filename", "other_names"):
            for name in (photo.filename, *photo.other_names):
                self.by_name[name].append(photo)
        erased = Erasure.objects.filter(owner=album.owner_id).values_list("digest", flat=True)
        self.erased = {digest for digest in erased if len(digest) == erasures.NAME_DIGITS}

    def has_name(self, name: str) -> bool:
        return name in self.by_name or erasures.name_digest(name) in self.erased

    def look_at(self, name: str, file: IO[bytes]) -> tuple[str, int | None]:
        """The digest of the file's picture, and the id of a photo of that name which has it."""
        working = decoder.run(render, file).working
        same = (
            each for each in self.by_name.get(name, ()) if files.kept(each, "working") == working
        )
        return erasures.picture_digest(working), next((photo.pk for photo in same), None)
