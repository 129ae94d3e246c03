"""Reads users' files in helper processes, so that none can crash, hang or bloat the site.

A helper that dies takes only its own file with it. `memory` bounds what all of them use together.
"""

import io
import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from gallery.imaging.memory import Budget, NoRoomError
from gallery.imaging.opening import UnreadableError

T = TypeVar("T")

# A smaller file is sent whole, and a larger one as its descriptor.
SENT_BYTES = 2**20
RETRY_SECONDS = 0.1
# A thread that finds no helper free for this long counts as one that waits.
QUEUE_SECONDS = 5
# So that glibc gives back what a large photo took.
THRIFTY_MALLOC = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**22),
    "MALLOC_TRIM_THRESHOLD_": str(2**23),
}


class BusyError(Exception):
    def __str__(self) -> str:
        return "The server is busy with very large photos. Try again in a moment."


class NoHelperError(BusyError):
    def __str__(self) -> str:
        return "The process that decodes photos did not start. The server's log has the cause."


@dataclass(frozen=True)
class Task:
    work: Callable[..., Any]
    arguments: tuple[object, ...]
    content: bytes | None
    memory: int = 0  # to reserve at once, on a further try


@dataclass(frozen=True)
class Outcome:
    result: Any = None
    error: Exception | None = None
    # The memory with which a further try might succeed, if more than it had.
    wants: int = 0
    # The helper has ended, which is the sure way to give memory back.
    retired: bool = False


class Sandbox:
    def __init__(self, helpers: int, budget: Budget) -> None:
        self.budget = budget
        self.running = threading.Semaphore(helpers)
        self.idle: list[_Helper] = []
        self.holder = threading.Lock()
        self.waiting = threading.Semaphore(sys.maxsize)
        self.patience = math.inf

    def limit_waiting(self, threads: int, seconds: float) -> None:
        """Past either, a thread that waits for memory or a helper gets a `BusyError`."""
        self.waiting = threading.Semaphore(threads)
        self.patience = seconds

    def run(self, work: Callable[..., T], file: IO[bytes], *arguments: object) -> T:
        """`work(file, *arguments)`, for a module's function. Any failure is `UnreadableError`."""
        content, descriptor = _handed_over(file)
        task = Task(work, arguments, content)
        outcome = self._once_there_is_room(task, descriptor)
        # A decoder that runs out of memory may say anything, or crash.
        while outcome.wants > task.memory:
            task = replace(task, memory=outcome.wants)
            outcome = self._once_there_is_room(task, descriptor)
        if outcome.error:
            raise outcome.error
        return cast(T, outcome.result)

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Sets memory aside for work in this process itself, one piece at a time."""
        with ExitStack() as held:
            for _ in self._tries():
                if self.holder.acquire(blocking=False):
                    held.callback(self.holder.release)
                    ledger = held.enter_context(self.budget.ledger.open("ab"))
                    if self.budget.claim(ledger, min(size, self.budget.most) or 1):
                        break
                    held.close()
            yield

    def _once_there_is_room(self, task: Task, descriptor: int | None) -> Outcome:
        """Waits without a helper, so that small photos get past."""
        outcomes = (self._try(task, descriptor) for _ in self._tries())
        return next(each for each in outcomes if not isinstance(each.error, NoRoomError))

    def _tries(self) -> Iterator[None]:
        """The first at once, and the others as one of the threads that may wait."""
        yield
        if self.waiting.acquire(blocking=False):
            try:
                deadline = time.monotonic() + self.patience
                while time.monotonic() < deadline:
                    time.sleep(RETRY_SECONDS)
                    yield
            finally:
                self.waiting.release()
        raise BusyError

    def _try(self, task: Task, descriptor: int | None) -> Outcome:
        if not self.running.acquire(timeout=QUEUE_SECONDS):
            return Outcome(error=NoRoomError())
        try:
            with _position_kept(descriptor):
                helper = self._idle_helper() or _Helper(self.budget)
                outcome = helper.ask(task, descriptor)
            if outcome.retired:
                helper.end()
            else:
                self.idle.append(helper)
            return outcome
        finally:
            self.running.release()

    def _idle_helper(self) -> "_Helper | None":
        with suppress(IndexError):
            while (helper := self.idle.pop()).process.poll() is not None:
                helper.end()
            return helper
        return None


class _Helper:
    def __init__(self, budget: Budget) -> None:
        self.socket, theirs = socket.socketpair()
        arguments = [theirs.fileno(), budget.ledger, budget.size]
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "gallery.imaging.helper", *map(str, arguments)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=with_this_code() | THRIFTY_MALLOC,
            )
        self.connection = Connection(os.dup(self.socket.fileno()))
        try:
            self.connection.recv()
        except EOFError:  # Not the file's fault.
            self.end()
            raise NoHelperError from None

    def ask(self, task: Task, descriptor: int | None) -> Outcome:
        try:
            self.connection.send(task)
            if descriptor is not None:
                socket.send_fds(self.socket, [b"f"], [descriptor])
            return cast(Outcome, self.connection.recv())
        except (EOFError, ConnectionError):
            if timed_out := self.process.wait() in {-signal.SIGPROF, -signal.SIGALRM}:
                reason = "The file takes far longer to decode than a photo of its size should."
            else:
                reason = "The file is damaged: it made its decoder crash."
            wants = 0 if timed_out else sys.maxsize
            return Outcome(error=UnreadableError(reason), wants=wants, retired=True)

    def end(self) -> None:
        self.connection.close()
        self.socket.close()
        self.process.wait()


def with_this_code() -> dict[str, str]:
    """The environment in which a new Python finds this copy of the project."""
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def _handed_over(file: IO[bytes]) -> tuple[bytes | None, int | None]:
    """Its content, or else its descriptor."""
    if file.seek(0, io.SEEK_END) > SENT_BYTES:
        with suppress(io.UnsupportedOperation):
            descriptor = file.fileno()
            file.flush()
            return None, descriptor
    file.seek(0)
    return file.read(), None


@contextmanager
def _position_kept(descriptor: int | None) -> Iterator[None]:
    """The helper shares it, and Python's buffer would not notice that it had moved."""
    position = 0 if descriptor is None else os.lseek(descriptor, 0, os.SEEK_CUR)
    try:
        yield
    finally:
        if descriptor is not None:
            os.lseek(descriptor, position, os.SEEK_SET)
