"""One budget of memory for all the helpers on a machine.

A helper's share is a locked range of an empty file, a byte of range for a byte of memory. So no
process keeps the books, and the system takes the share back from one that dies.
"""

import fcntl
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

# What any task may use without asking: enough for an ordinary JPEG.
ALLOWANCE = 48 * 10**6
# No one photo gets this part of the budget, so that ordinary ones never wait for a huge one.
KEPT_FOR_OTHERS = 250 * 10**6
# What even a small file gets before it is called damaged. It fits in the part kept for others.
LEAST_WORST = 120 * 10**6
STEP = 10 * 10**6
# Processor time follows the share, since that follows the pixels. Both are several times real use.
LEAST_SECONDS, BYTES_A_SECOND = 15, 10 * 10**6


class NoRoomError(Exception):
    """Others hold the memory just now."""


@dataclass(frozen=True)
class Budget:
    ledger: Path
    size: int

    @property
    def most(self) -> int:
        """For one task."""
        return max(self.size - KEPT_FOR_OTHERS, self.size // 2)

    def claim(self, ledger: IO[bytes], size: int) -> bool:
        """Until this process unlocks or closes the `ledger`. False if there is no room now."""
        # Small shares gather at one end and large ones at the other, which leaves room for both.
        starts = range(0, self.size - size + 1, STEP)
        for start in reversed(starts) if size > KEPT_FOR_OTHERS else starts:
            with suppress(BlockingIOError, PermissionError):
                fcntl.lockf(ledger, fcntl.LOCK_EX | fcntl.LOCK_NB, size, start)
                return True
        return False


class Share:
    """This process's part of the budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.ledger = budget.ledger.open("ab")
        self.most = budget.most
        self.process = psutil.Process()
        self.at_rest = self.process.memory_info()
        self.size = 0
        self.give_back()

    def grow_to(self, size: int) -> None:
        if (size := min(size, self.most)) > self.size:
            fcntl.lockf(self.ledger, fcntl.LOCK_UN)
            if not self.budget.claim(self.ledger, size):
                raise NoRoomError
            self.size = size
            self._enforce()

    def give_back(self) -> None:
        fcntl.lockf(self.ledger, fcntl.LOCK_UN)
        self.size = 0
        self.at_worst = LEAST_WORST
        # Idle threads' stacks count towards the limit, though they take no memory.
        self.before = self.process.memory_info()
        self._enforce()

    def is_hoarding(self) -> bool:
        """Whether, between tasks, the process holds much more than it began with."""
        return self.process.memory_info().rss > self.at_rest.rss + ALLOWANCE * 0.75

    def _enforce(self) -> None:
        # Its signal kills, even in the middle of a decoder.
        signal.setitimer(signal.ITIMER_PROF, LEAST_SECONDS + self.size / BYTES_A_SECOND)
        if sys.platform == "linux":  # Elsewhere the estimates must do.
            limit = self.before.data + ALLOWANCE + self.size
            _, hard = resource.getrlimit(resource.RLIMIT_DATA)
            with suppress(ValueError):  # The system's own limit is lower still.
                resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


# Set in a helper. In any other process, reserving does nothing.
share: Share | None = None


def reserve(size: float) -> None:
    """Before using about `size` bytes in all. Too low a guess only costs a second try."""
    if share and size > ALLOWANCE / 2:
        share.grow_to(int(size))


def foresee(size: int) -> None:
    """The most that the task could need. If it fails with less, it is tried again with this."""
    if share:
        share.at_worst = max(share.at_worst, size)


def foresee_more() -> None:
    """The task cannot tell what it needs. If it fails, it gets several times what it had."""
    if share:
        foresee(4 * (share.size + ALLOWANCE))
