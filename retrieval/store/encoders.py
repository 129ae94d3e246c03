"""The model on this machine. Each tower is loaded when a process first needs it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

from cachetools import LRUCache, cached
from django.conf import settings

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.store import model_cache
from retrieval.store.model_cache import Stamps

logger = logging.getLogger(__name__)

T = TypeVar("T")


def fetch() -> None:
    """Download and convert, unless that is done and the result is sound."""
    if not model_cache.needs_fetching():
        return
    from retrieval.engine.encoder import convert  # noqa: PLC0415 (only this needs onnx)

    with model_cache.locked():
        if model_cache.is_intact(thorough=True) and _loads(model_cache.folder()):
            model_cache.seal(model_cache.folder())
        else:
            checkpoint = settings.MODEL_DIR or convert.download()
            model_cache.replace_with(partial(convert.convert, checkpoint))


def _loads(folder: Path) -> bool:
    with suppress(Exception):
        return bool(ImageEncoder(folder) and TextEncoder(folder)("a photo").any())
    return False


def image_encoder(threads: int = 1) -> ImageEncoder | None:
    return _unless_damaged(lambda folder, stamps: _image_encoder(folder, stamps, threads))


def text_vector(text: str) -> Floats | None:
    return _text_vector(encoder, text) if (encoder := _unless_damaged(_text_encoder)) else None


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


@cached(LRUCache(2), condition=threading.Condition())
def _image_encoder(folder: Path, _stamps: Stamps, threads: int) -> ImageEncoder:
    return ImageEncoder(folder, threads)


@cached(LRUCache(1), condition=threading.Condition())
def _text_encoder(folder: Path, _stamps: Stamps) -> TextEncoder:
    _text_vector.cache_clear()
    return TextEncoder(folder, settings.CORES)


@lru_cache(maxsize=1000)
def _text_vector(encoder: TextEncoder, text: str) -> Floats:
    return encoder(text)
