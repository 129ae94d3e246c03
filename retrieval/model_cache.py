"""Where the converted model is kept: per user, so that a second data folder starts at once."""

from pathlib import Path

from django.conf import settings

from retrieval.engine.encoder import spec


def folder() -> Path:
    return Path(settings.CACHE_DIR) / f"siglip2-b16-{spec.REVISION[:8]}-v{spec.VERSION}"


def is_ready() -> bool:
    return folder().exists()
