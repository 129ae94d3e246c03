"""This process's sandbox. Every file that a user brought is decoded through it."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, TypeVar

from cachetools import cached
from django.conf import settings

from gallery.imaging.memory import Budget
from gallery.imaging.sandbox import Sandbox

T = TypeVar("T")

# Decoding is a third of indexing, so these keep far more cores busy. Each costs memory at rest.
MOST_HELPERS = 8
REQUEST_WAIT_SECONDS = 240


def run(work: Callable[..., T], file: IO[bytes], *arguments: object) -> T:
    return _sandbox().run(work, file, *arguments)


def holding(size: int) -> AbstractContextManager[None]:
    """For a user's file that this process must read itself, in about `size` bytes of memory."""
    return _sandbox().holding(size)


def spare_request_threads() -> None:
    """In a web process: half of its threads stay free for requests that need no memory."""
    _sandbox().limit_waiting(settings.WEB_THREADS // 2, REQUEST_WAIT_SECONDS)


@cached({}, condition=threading.Condition())
def _sandbox() -> Sandbox:
    budget = Budget(settings.SCRATCH_DIR / "decoding", settings.DECODING_BYTES)
    return Sandbox(min(max(2, settings.CORES), MOST_HELPERS), budget)
