"""The text that can be read in a photo: signs, documents, screenshots."""

import io
from collections.abc import Collection, Mapping
from functools import partial

from django.conf import settings
from PIL import Image

from gallery.media import decoder, files
from gallery.models import Photo
from gallery.records import passages
from retrieval import sandboxed
from retrieval.analysis.stage import Dossier, Stage
from retrieval.analysis.stages.renditions import Renditions
from retrieval.engine.reading.lines import Line, pack, unpack
from retrieval.store import findings, readers


class PictureText(Stage[list[Line]]):
    name = "picture_text"
    label = "Reading text"
    needs = (Renditions,)
    # Most photos take a twentieth of a second, but the next ones may all be pages.
    most_per_thread = 3

    def compute(self, dossier: Dossier) -> list[Line]:
        photo = dossier.photo
        # The working JPEG is too small to show a sign in a scene.
        thumbnail = files.kept(photo, "thumbnails") or files.render(photo).thumbnail
        return readers.reader()(
            Image.open(io.BytesIO(thumbnail)), photo.pixels, partial(_in_full, photo)
        )

    def store(self, results: Mapping[Photo, list[Line]], revision: int) -> Collection[int]:
        packed = {photo.pk: pack(lines) for photo, lines in results.items()}
        texts = {photo.pk: "\n".join(line.text for line in results[photo]) for photo in results}
        passages.set_picture_texts(texts)
        return findings.write(self.name, packed)

    @classmethod
    def forget(cls, photo: Photo) -> None:
        super().forget(photo)
        passages.set_picture_texts({photo.pk: ""})

    @classmethod
    def load(cls, photo_ids: Collection[int]) -> Mapping[int, list[Line]]:
        """In reading order. A photo without text has no lines, and one not yet read is left out."""
        return {pk: unpack(packed) for pk, packed in findings.read(cls.name, photo_ids).items()}

    @classmethod
    def is_on(cls) -> bool:
        return bool(settings.READ_TEXT)

    @classmethod
    def rest(cls) -> None:
        readers.release()


def _in_full(photo: Photo) -> Image.Image:
    with files.open_original(photo) as original:
        return decoder.run(sandboxed.picture_to_read, original)
