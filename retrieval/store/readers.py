"""The models that read text. A worker holds them only while it has photos to read."""

import ctypes
from typing import TYPE_CHECKING

from retrieval.store import caches

if TYPE_CHECKING:
    from retrieval.engine.reading.reader import Reader


@caches.READER.keeps
def reader() -> "Reader":
    from retrieval.engine.reading.reader import Reader  # noqa: PLC0415 (only workers need OpenCV)

    return Reader()


def release() -> None:
    # glibc keeps what threads have freed, which after a page is hundreds of megabytes.
    if caches.READER.clear() and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
