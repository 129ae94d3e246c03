"""The model on this machine. Each tower is loaded when a process first needs it."""

import threading
from functools import lru_cache
from pathlib import Path

from cachetools import cached
from django.conf import settings

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.model_cache import folder, is_ready


def fetch() -> None:
    """Download and convert, unless that is done."""
    if not is_ready():
        from retrieval.engine.encoder import convert  # noqa: PLC0415 (only this needs onnx)

        convert.convert(settings.MODEL_DIR or convert.download(), folder())


def image_encoder(threads: int = 1) -> ImageEncoder | None:
    return _image_encoder(folder(), threads) if is_ready() else None


def text_vector(text: str) -> Floats | None:
    return _text_vector(folder(), text) if is_ready() else None


@cached({}, condition=threading.Condition())
def _image_encoder(model: Path, threads: int) -> ImageEncoder:
    return ImageEncoder(model, threads)


@cached({}, condition=threading.Condition())
def _text_encoder(model: Path) -> TextEncoder:
    return TextEncoder(model, settings.CORES)


@lru_cache(maxsize=1000)
def _text_vector(model: Path, text: str) -> Floats:
    return _text_encoder(model)(text)
