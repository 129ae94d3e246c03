"""The camera that took a photo."""

from dataclasses import dataclass

from gallery.limits import NAME_LENGTH
from retrieval.search import fields
from retrieval.search.clause import Clause
from retrieval.search.draft import Draft, Terms


@dataclass(frozen=True)
class Camera(Clause):
    camera: str = ""

    api_fields = {
        "camera": fields.text(
            NAME_LENGTH,
            label="Camera",
            help_text="Part of its name.",
            style={"suggestions": "cameras"},
        )
    }

    def summary(self) -> list[str]:
        return [self.camera]

    def resolve(self, draft: Draft) -> Terms:
        return Terms(mask=draft.photos_where(camera__icontains=self.camera))
