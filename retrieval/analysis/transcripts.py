"""The text in one photo, for its page and the API."""

from dataclasses import dataclass
from typing import Literal

from gallery.models import Photo
from gallery.models.jobs import Status
from retrieval.analysis import steps
from retrieval.analysis.stages.picture_text import PictureText
from retrieval.engine.reading.lines import Line

State = Literal["read", "waiting", "failed", "off"]


@dataclass(frozen=True)
class Transcript:
    status: State
    lines: list[Line]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def of_photo(photo: Photo) -> Transcript:
    if (lines := PictureText.load([photo.pk]).get(photo.pk)) is not None:
        return Transcript("read", lines)
    if not PictureText.is_on():
        return Transcript("off", [])
    given_up = steps.failed().filter(photo=photo, stage=PictureText.name)
    has_failed = photo.status == Status.FAILED or given_up.exists()
    return Transcript("failed" if has_failed else "waiting", [])
