"""The thumbnail and the working JPEG, from one decode of the original."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial

from django.db import transaction

from gallery.imaging.corrections import was_misread
from gallery.imaging.facts import Facts
from gallery.media import decoder, files
from gallery.models import Photo
from retrieval.analysis.stage import Dossier, Pace, Stage

# This version changed only what a header gives away. Any later one decodes every photo again.
CORRECTING_VERSION = 2


@dataclass(frozen=True)
class Rendered:
    facts: Facts | None = None  # if the original was decoded
    replacement: bytes = b""  # for the working JPEG that other stages have gone by


class Renditions(Stage[Rendered]):
    name = "renditions"
    label = "Thumbnails"
    version = 2
    pace = Pace.QUICK
    is_vital = True

    def compute(self, dossier: Dossier) -> Rendered:
        photo = dossier.photo
        if not dossier.is_new:
            if self.version == CORRECTING_VERSION and not _was_misread(photo):
                return Rendered()
            for kind in files.ON_DEMAND:
                files.discard(photo, kind)
        # A page may have asked for a new photo's thumbnail before its turn came.
        if (kept := files.kept(photo, "working")) and dossier.is_new:
            dossier.working = kept
            return Rendered()
        made = files.render(photo)
        dossier.working = made.working
        if dossier.is_new or made.working == kept:
            files.keep(photo, {"thumbnails": made.thumbnail, "working": made.working})
            return Rendered(made.facts)
        # It is replaced only after the commit, so that a second try would also see a change.
        files.keep(photo, {"thumbnails": made.thumbnail})
        files.discard(photo, "working")
        return Rendered(made.facts, replacement=made.working)

    def store(self, results: Mapping[Photo, Rendered], revision: int) -> Collection[int]:
        for photo, rendered in results.items():
            if rendered.facts:
                files.record_facts(photo, rendered.facts)
            if rendered.replacement:
                transaction.on_commit(partial(_replace, photo, rendered.replacement))
        return [photo.pk for photo, rendered in results.items() if rendered.replacement]

    @classmethod
    def load(cls, photo_ids: Collection[int]) -> Mapping[int, Rendered]:
        """The files are not read here: `Dossier.working` does so when a stage asks."""
        return dict.fromkeys(photo_ids, Rendered())


def _was_misread(photo: Photo) -> bool:
    with files.open_original(photo) as original:
        return decoder.run(was_misread, original, photo.media_type == "image/x-dcraw")


def _replace(photo: Photo, working: bytes) -> None:
    files.keep(photo, {"working": working})
    files.erase_unclaimed([photo.key])
