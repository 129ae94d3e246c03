"""A search's example pictures: library photos, uploads, and boxes cut from photos."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from gallery import access
from gallery.imaging import renditions
from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, files
from gallery.models import Photo
from retrieval.analysis import stream_keys
from retrieval.engine import signature as engine
from retrieval.engine.arrays import Ints
from retrieval.models import QueryImage
from retrieval.store import encoders, model_cache, signatures

COLUMNS = [column.name for column in fields(engine.Signature)]


def visible_images(user: User) -> QuerySet[QueryImage]:
    """A box is hidden along with the photo it was cut from."""
    return QueryImage.objects.filter(Q(source=None) | Q(source__in=access.photos(user)), user=user)


def from_upload(user: User, file: IO[bytes], with_stream: bool) -> QueryImage:
    try:
        working = decoder.run(renditions.render, file).working
    except UnreadableError as error:
        raise ValidationError({"image": str(error)}) from error
    return _create(user, working, None, file if with_stream else None)


def from_box(user: User, photo: Photo, box: Mapping[str, float]) -> QueryImage:
    try:
        preview = io.BytesIO(files.rendition(photo, "previews"))
        return _create(user, decoder.run(renditions.render_part, preview, dict(box)), photo)
    except (UnreadableError, files.OfflineError) as error:
        raise ValidationError({"box": str(error)}) from error


def _create(
    user: User, working: bytes, source: Photo | None, original: IO[bytes] | None = None
) -> QueryImage:
    key = stream_keys.of_file(original, working)
    return QueryImage.objects.create(
        user=user, source=source, working=working, stream_key=key, **_extract(working)
    )


def _extract(working: bytes) -> dict[str, Any]:
    return vars(engine.extract(working, encoders.image_encoder(settings.CORES)))


class Pictures:
    """Signatures by id, where a query image has the negative of its own."""

    def __init__(self) -> None:
        self.own: dict[int, dict[str, Any]] = {}

    def add_photos(self, photo_ids: list[int]) -> list[int]:
        """A photo that still waits for the worker is extracted here. Returns the usable ones."""
        self.own |= {
            pk: dict(zip(COLUMNS, row, strict=True))
            for pk, *row in signatures.rows(photo_ids, *COLUMNS)
        }
        for photo_id in set(photo_ids) - set(self.own):
            if photo := Photo.objects.exclude(status="failed").filter(pk=photo_id).first():
                with suppress(UnreadableError, files.OfflineError):
                    self.own[photo_id] = _extract(files.rendition(photo, "working"))
        return [photo_id for photo_id in photo_ids if photo_id in self.own]

    def add_images(self, images: Sequence[QueryImage]) -> list[int]:
        for image in images:
            columns = {name: getattr(image, name) for name in COLUMNS}
            if image.layout != engine.FULL_LAYOUT and model_cache.is_ready():
                columns = _extract(bytes(image.working))
                QueryImage.objects.filter(pk=image.pk).update(**columns)
            self.own[-image.pk] = columns | {"stream_key": image.stream_key}
        return [-image.pk for image in images]

    def vectors(self, ids: list[int]) -> engine.Vectors:
        return engine.unpack([(pk, self.own[pk]["layout"], self.own[pk]["vectors"]) for pk in ids])

    def column(self, name: str, ids: Ints) -> list[bytes]:
        """Empty for a photo that has gone meanwhile."""
        wanted = ids.tolist()
        if name != "stream_key":
            found = dict(signatures.rows(wanted, name))
        else:
            found = stream_keys.stored(wanted)
            for photo in Photo.objects.filter(pk__in=(set(wanted) & set(self.own)) - set(found)):
                found[photo.pk] = stream_keys.of_photo(photo)
        return [bytes(found.get(pk) or self.own.get(pk, {}).get(name, b"")) for pk in wanted]
