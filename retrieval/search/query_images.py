"""Examples that are no photo of the library: uploads, and boxes cut from photos."""

import io
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from gallery import access
from gallery.imaging import renditions
from gallery.imaging.opening import UnreadableError
from gallery.media import decoder, files
from gallery.models import Photo
from retrieval.analysis.stages import stream_keys
from retrieval.engine import signature as engine
from retrieval.engine.parts import Box
from retrieval.models import QueryImage
from retrieval.store import encoders, model_cache, signatures


def visible(user: User) -> QuerySet[QueryImage]:
    """A box is hidden along with the photo it was cut from."""
    return QueryImage.objects.filter(Q(source=None) | Q(source__in=access.photos(user)), user=user)


def from_upload(user: User, file: IO[bytes], with_stream: bool) -> QueryImage:
    try:
        made = decoder.run(renditions.render, file)
    except UnreadableError as error:
        raise ValidationError({"image": str(error)}) from error
    return _create(user, made.working, file if with_stream else None, thumbnail=made.thumbnail)


def from_box(user: User, photo: Photo, box: Box) -> QueryImage:
    try:
        preview = io.BytesIO(files.rendition(photo, "previews"))
        working = decoder.run(renditions.render_part, preview, vars(box))
    except (UnreadableError, files.OfflineError) as error:
        raise ValidationError({"box": str(error)}) from error
    return _create(user, working, None, source=photo, box=vars(box))


def signature_of(image: QueryImage) -> engine.Signature:
    """Remade first, if the recipe has changed or the model has come since."""
    if image.recipe == signatures.recipe().text or not model_cache.is_ready():
        return engine.Signature(*(getattr(image, name) for name in signatures.COLUMNS))
    signature = extract(bytes(image.working))
    QueryImage.objects.filter(pk=image.pk).update(**vars(signature))
    return signature


def extract(working: bytes) -> engine.Signature:
    """On all cores, since someone is waiting."""
    return engine.extract(working, signatures.recipe(), encoders.image_encoder(settings.CORES))


def _create(user: User, working: bytes, original: IO[bytes] | None, **more: object) -> QueryImage:
    key = stream_keys.of_file(original, working)
    return QueryImage.objects.create(
        user=user, working=working, stream_key=key, **more, **vars(extract(working))
    )
