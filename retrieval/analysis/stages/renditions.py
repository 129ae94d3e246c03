"""The thumbnail and the working JPEG, from one decode of the original."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gallery.imaging.facts import Facts
from gallery.media import files
from gallery.models import Photo
from retrieval.analysis.stage import Dossier, Pace, Stage


@dataclass(frozen=True)
class Rendered:
    facts: Facts | None  # if the original was decoded
    is_changed: bool


class Renditions(Stage[Rendered]):
    name = "renditions"
    label = "Thumbnails"
    pace = Pace.QUICK
    is_vital = True

    def compute(self, dossier: Dossier) -> Rendered:
        # A page may have asked for a new photo's thumbnail before its turn came.
        if (kept := files.kept(dossier.photo, "working")) and dossier.is_new:
            dossier.working = kept
            return Rendered(None, is_changed=False)
        made = files.render(dossier.photo)
        files.keep(dossier.photo, {"thumbnails": made.thumbnail, "working": made.working})
        dossier.working = made.working
        return Rendered(made.facts, is_changed=made.working != kept)

    def store(self, results: Mapping[Photo, Rendered], revision: int) -> Collection[int]:
        for photo, rendered in results.items():
            if rendered.facts:
                files.record_facts(photo, rendered.facts)
        return [photo.pk for photo, rendered in results.items() if rendered.is_changed]

    @classmethod
    def load(cls, photo_ids: Collection[int]) -> Mapping[int, Rendered]:
        """The files are not read here: `Dossier.working` does so when a stage asks."""
        return dict.fromkeys(photo_ids, Rendered(None, is_changed=False))
