"""The process at the other end of a `sandbox`. It ends when that closes the connection."""

import io
import os
import resource
import signal
import socket
import sys
import traceback
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

from gallery.imaging import memory, renditions  # noqa: F401 (loaded before memory is counted)
from gallery.imaging.opening import NotAPhotoError, UnreadableError
from gallery.imaging.sandbox import Outcome, Task

# For a read that never returns, which takes no processor time. The alarm's signal kills.
STALLED_SECONDS = 600


def serve(channel: socket.socket, budget: memory.Budget) -> None:
    connection = Connection(os.dup(channel.fileno()))
    memory.share = share = memory.Share(budget)
    connection.send("ready")
    while True:
        task: Task = connection.recv()
        with _file_of(task, channel) as file:
            signal.alarm(STALLED_SECONDS)
            outcome = _attempt(task, file, share)
            signal.alarm(0)
        if share.is_hoarding():
            return connection.send(replace(outcome, retired=True))
        share.give_back()
        connection.send(outcome)


def _file_of(task: Task, channel: socket.socket) -> IO[bytes]:
    if task.content is not None:
        return io.BytesIO(task.content)
    return os.fdopen(socket.recv_fds(channel, 1, 1)[1][0], "rb")


def _attempt(task: Task, file: IO[bytes], share: memory.Share) -> Outcome:
    error: Exception
    try:
        memory.reserve(task.memory)
        file.seek(0)
        return Outcome(task.work(file, *task.arguments))
    except (memory.NoRoomError, NotAPhotoError) as refusal:
        return Outcome(error=refusal.with_traceback(None))
    except UnreadableError as refusal:
        error = UnreadableError(str(refusal))
    except MemoryError:
        share.at_worst = share.most
        error = UnreadableError(
            f"Decoding this photo takes over {share.most // 10**6:,} MB of memory. "
            "An admin can allow more, with CBIR_DECODING_MB."
        )
    except Exception as failure:
        traceback.print_exc()
        error = UnreadableError(f"The file cannot be decoded ({type(failure).__name__}).")
    wants = min(share.at_worst, share.most)
    return Outcome(error=error, wants=wants if wants > share.size else 0)


if __name__ == "__main__":
    # Whoever started it decides when it stops, and a crash must not write a photo to a core file.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    descriptor, ledger, size = sys.argv[1:]
    with suppress(EOFError, ConnectionError):
        serve(socket.socket(fileno=int(descriptor)), memory.Budget(Path(ledger), int(size)))
