"""All that a process remembers of the library and the model: how much, and until when.

Nothing here is invalidated by a message. Each entry, or its key, holds the revision or stamp of
what it was made from, so every process notices a change by itself.
"""

import threading
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar, cast

from cachetools import LRUCache, cached

P = ParamSpec("P")
T = TypeVar("T")


class Cache:
    """Drops the least recently used. Entries count 1 each, unless `weigh` says otherwise."""

    def __init__(self, most: int, weigh: Callable[[Any], int] | None = None) -> None:
        self._entries: LRUCache[Hashable, Any] = LRUCache(most, weigh)
        self._condition = threading.Condition()

    def get(self, key: Hashable) -> Any:
        with self._condition:
            return self._entries.get(key)

    def put(self, key: Hashable, value: object) -> None:
        with self._condition:
            self._entries[key] = value

    def keeps(self, function: Callable[P, T]) -> Callable[P, T]:
        """Decorates the one function whose results it holds. Threads share a call under way."""
        return cast(Callable[P, T], cached(self._entries, condition=self._condition)(function))

    def clear(self) -> bool:
        """False if it held nothing."""
        with self._condition:
            held = bool(self._entries)
            self._entries.clear()
            return held


# Sets of photos, in bytes. Each is patched with the photos changed since its revision.
MASKS = Cache(32 * 2**20, lambda kept: kept.bits.size + 2000)
# Scopes' vectors and parts, in photos. Those that left, or have a newer signature, are replaced.
SAMPLES = Cache(8000, lambda kept: len(kept.sample.rows) + 50)
# What the index found for a probe, until the library's next revision.
CANDIDATES = Cache(100)
# How strongly a photo shows each common thing, by its parts themselves.
THINGS = Cache(5000)
# How well a photo lies on a picture, by the bytes of both.
FITS = Cache(5000)
# The passages that hold a word, likewise, in bytes.
PASSAGES = Cache(32 * 2**20, lambda rows: min(rows.nbytes, 2**24) + 2000)
# Which photos have which person, tag and so on: one entry for each, patched as masks are.
FACETS = Cache(10)
# Trained classifiers, until they are trained again.
PREDICTORS = Cache(3)
# The index, until the recipe changes. The embedded one reloads its codes by its manifest.
INDEX = Cache(1)

# These four hold until a file of the converted model has another size or time.
IMAGE_ENCODERS = Cache(2)  # one for each number of threads
TEXT_ENCODER = Cache(1)
TEXT_VECTORS = Cache(1000)
MODEL_CHECKSUMS = Cache(4)

# The models that read text, until refining stops.
READER = Cache(1)


def forget_library() -> None:
    """For when the database is replaced under a running process, so that revisions repeat."""
    for cache in (MASKS, SAMPLES, CANDIDATES, PASSAGES, FACETS, PREDICTORS, INDEX):
        cache.clear()
