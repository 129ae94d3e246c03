"""The model on this machine. Each tower is loaded when a process first needs it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.engine.encoder_profiles.profile import Profile
from retrieval.store import caches, model_cache
from retrieval.store.model_cache import Stamps

logger = logging.getLogger(__name__)

T = TypeVar("T")


def fetch() -> None:
    """Download and convert, unless that is done and the result is sound."""
    if not model_cache.needs_fetching():
        return
    from retrieval.engine.encoder import convert  # noqa: PLC0415 (only this needs onnx)

    profile = model_cache.profile()
    with model_cache.locked():
        if model_cache.is_intact(thorough=True) and _loads(model_cache.folder(), profile):
            model_cache.seal(model_cache.folder())
        else:
            checkpoint = settings.MODEL_DIR or convert.download(profile.checkpoint)
            model_cache.replace_with(partial(convert.convert, profile, checkpoint))


def _loads(folder: Path, profile: Profile) -> bool:
    sizes = profile.sizes
    with suppress(Exception):
        return bool(ImageEncoder(folder, sizes) and TextEncoder(folder, sizes)("a photo").any())
    return False


def image_encoder(threads: int = 1) -> ImageEncoder | None:
    return _unless_damaged(lambda folder, stamps: _image_encoder(folder, stamps, threads))


def text_vector(text: str) -> Floats | None:
    def load(folder: Path, stamps: Stamps) -> Callable[[str], Floats]:
        _text_encoder(folder, stamps)
        return partial(_text_vector, folder, stamps)

    # A full stop is not part of what is meant, and the model would take it to be.
    return encode(text.rstrip(" .")) if (encode := _unless_damaged(load)) else None


def is_ordinary(word: str) -> bool:
    """Rather than only a name. Without the model, any word may be."""
    encoder = _unless_damaged(_text_encoder)
    return encoder is None or encoder.is_ordinary(word)


def _unless_damaged(load: Callable[[Path, Stamps], T]) -> T | None:
    """The stamps are part of what is cached, so that a mended model is loaded afresh."""
    if model_cache.is_ready():
        try:
            return load(model_cache.folder(), model_cache.stamps(model_cache.folder()))
        except MemoryError:
            raise
        except Exception as error:
            logger.warning("The model cannot be loaded, and will be made again: %s", error)
            model_cache.mark_damaged()
    return None


@caches.IMAGE_ENCODERS.keeps
def _image_encoder(folder: Path, _stamps: Stamps, threads: int) -> ImageEncoder:
    return ImageEncoder(folder, model_cache.profile().sizes, threads)


@caches.TEXT_ENCODER.keeps
def _text_encoder(folder: Path, _stamps: Stamps) -> TextEncoder:
    return TextEncoder(folder, model_cache.profile().sizes, settings.CORES)


@caches.TEXT_VECTORS.keeps
def _text_vector(folder: Path, stamps: Stamps, text: str) -> Floats:
    return _text_encoder(folder, stamps)(text)
