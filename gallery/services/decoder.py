"""This process's sandbox. Every file that a user brought is decoded through it."""

import threading
from collections.abc import Callable
from typing import IO, TypeVar

from cachetools import cached
from django.conf import settings

from gallery.imaging.memory import Budget
from gallery.imaging.sandbox import Sandbox

T = TypeVar("T")

# Decoding is a third of indexing, so these keep far more cores busy. Each costs memory at rest.
MOST_HELPERS = 8


def run(work: Callable[..., T], file: IO[bytes], *arguments: object) -> T:
    return _sandbox().run(work, file, *arguments)


@cached({}, condition=threading.Condition())
def _sandbox() -> Sandbox:
    budget = Budget(settings.SCRATCH_DIR / "decoding", settings.DECODING_BYTES)
    # Half of the web's threads stay free for requests that need no memory.
    return Sandbox(min(max(2, settings.CORES), MOST_HELPERS), settings.WEB_THREADS // 2, budget)
