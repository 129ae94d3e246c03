"""Keeps child processes running, and leaves none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

SUPERVISED = "CBIR_SUPERVISED"
GRACE_SECONDS = 10


@dataclass
class Child:
    name: str
    arguments: list[str]  # to Python
    pause: float = 1  # before a restart
    until_success: bool = False
    process: subprocess.Popen[bytes] | None = None
    due: float = 0

    def tend(self, environment: Mapping[str, str]) -> None:
        if self.process is None:
            if time.monotonic() >= self.due:
                # In a process group of its own, so that Ctrl-C reaches it only through us.
                command = [sys.executable, *self.arguments]
                self.process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, env=environment, process_group=0
                )
        elif (code := self.process.poll()) is not None:
            self.kill()
            finished = self.until_success and code == 0
            self.due = float("inf") if finished else time.monotonic() + self.pause
            if not self.until_success:
                logger.warning("The %s ended with code %s, and will be restarted.", self.name, code)

    def run_again(self) -> None:
        """If it has finished."""
        self.due = 0 if self.due == float("inf") else self.due

    def kill(self) -> None:
        """With whatever it has started."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


@contextmanager
def stop_signals() -> Iterator[threading.Event]:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks for SIGHUP to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stop.set())
    yield stop


def supervise(children: list[Child], environment: Mapping[str, str]) -> Generator[None, None, None]:
    """Yields several times a second, until a signal asks it to stop."""
    with stop_signals() as stop:
        try:
            while not stop.is_set():
                for child in children:
                    child.tend({**environment, SUPERVISED: "1"})
                yield
                time.sleep(0.1)
        finally:
            running = [child.process for child in children if child.process]
            for process in running:
                process.terminate()
            deadline = time.monotonic() + GRACE_SECONDS
            for process in running:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, deadline - time.monotonic()))
            for child in children:
                child.kill()


def end_with_supervisor() -> None:
    """In a child: its standard input closes when the supervisor dies, even by kill -9."""

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os.killpg(0, signal.SIGKILL)

    if os.environ.get(SUPERVISED):
        threading.Thread(target=watch, daemon=True).start()
