import fcntl
import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connections

from cbirsite import broker, prerequisites
from cbirsite.supervisor import Child, supervise
from gallery import accounts, disk, leftovers
from gallery.imaging.sandbox import with_this_code
from gallery.media import loose_files
from retrieval.jobs.waking import INDEXING, TRAINING
from retrieval.store import model_cache

MODEL_RETRY_SECONDS = 30
# A server that was just killed may take a moment to let go of its port and its folder.
LETTING_GO_SECONDS = 3


class Command(BaseCommand):
    help = "Migrates, fetches the model, and runs the web server and the worker until interrupted."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only", choices=["web", INDEXING, TRAINING], help="run one part, and do not migrate"
        )

    def handle(self, *_: Any, only: str | None, **__: Any) -> None:
        serves_pages = only in {None, "web"}
        disk.make_room()
        prerequisites.check()
        if serves_pages:
            _check_port()
        with ExitStack() as stack:
            lock = stack.enter_context(_data_folder(alone=not only))
            scratch = stack.enter_context(_scratch_folder())
            if not only:
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
                (settings.DATA_DIR / broker.FILE_NAME).unlink(missing_ok=True)
            fcntl.flock(lock, fcntl.LOCK_SH)  # Further parts may join, with --only.
            loose_files.sweep()
            disk.refill_reserve()
            address = settings.PUBLIC_URL + "/"
            if serves_pages and accounts.is_unclaimed():
                address = f"{settings.PUBLIC_URL}/{accounts.SETUP_PATH}?key={accounts.setup_key()}"
            connections.close_all()
            self._run(_children(only), scratch, address if serves_pages else "")

    def _run(self, children: list[Child], scratch: Path, address: str) -> None:
        # Children must find this code, and nothing in the current folder before it.
        environment = with_this_code() | {"TMPDIR": str(scratch), "PYTHONSAFEPATH": "1"}
        if settings.WEB_PROCESSES > 1:
            environment["PROMETHEUS_MULTIPROC_DIR"] = str(scratch)
        fetch = ["-m", "cbirsite", "fetch_model"]
        fetcher = Child("model download", fetch, MODEL_RETRY_SECONDS, until_success=True)
        running: list[Child] = []
        checked = False
        with closing(supervise(running, environment)) as ticks:
            for _tick in ticks:
                if model_cache.needs_fetching():
                    running += [] if fetcher in running else [fetcher]
                    fetcher.run_again()
                # Only the first download is waited for, and only for one try.
                if children and (fetcher.due or model_cache.state() != "missing"):
                    running += children
                    children = []
                elif not children and not checked:  # While the children start.
                    checked = True
                    if model_cache.is_ready() and not model_cache.is_intact(thorough=True):
                        model_cache.mark_damaged()
                elif not children and address and _is_listening():
                    self.stdout.write(
                        f"\ncbirsite is running. Open {address}\nIts data is in "
                        f"{settings.DATA_DIR}. Press Ctrl-C to stop."
                    )
                    self.stdout.flush()
                    address = ""


def _children(only: str | None) -> list[Child]:
    worker = ["-m", "celery", "--quiet", "--app", "cbirsite.celery", "worker"]
    worker += ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    worker += ["--queues", only or f"{INDEXING},{TRAINING}"]
    children = [Child("web server", ["-m", "cbirsite.web_server"])] if only in {None, "web"} else []
    return children + ([Child("worker", worker)] if only != "web" else [])


@contextmanager
def _data_folder(alone: bool) -> Iterator[IO[bytes]]:
    """A whole site migrates and resets the broker, so no other part may be running as it starts."""
    deadline = time.monotonic() + LETTING_GO_SECONDS
    with (settings.DATA_DIR / "serve.lock").open("ab") as lock:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
                break
            if alone and time.monotonic() > deadline:
                raise CommandError(
                    f"cbirsite is already running on {settings.DATA_DIR}. Stop it, or set "
                    "CBIR_DATA_DIR to another folder."
                )
            time.sleep(0.1)
        yield lock


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """For the children's temporary files. Those that a killed site left are removed."""
    marks = settings.SCRATCH_DIR / "serving"
    for mark in leftovers.abandoned(marks):
        shutil.rmtree(settings.SCRATCH_DIR / mark.name, ignore_errors=True)
        mark.unlink()
    with leftovers.held(marks) as (file, mark):
        file.write(str(os.getpid()).encode())
        file.flush()
        (scratch := settings.SCRATCH_DIR / mark.name).mkdir()
        yield scratch


def _check_port() -> None:
    family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
    deadline = time.monotonic() + LETTING_GO_SECONDS
    while True:
        try:
            return socket.create_server((settings.HOST, settings.PORT), family=family).close()
        except OSError as error:
            if time.monotonic() > deadline:
                raise CommandError(
                    f"Cannot listen on port {settings.PORT}: {error.strerror}. Set PORT to another."
                ) from error
            time.sleep(0.1)


def _is_listening() -> bool:
    with suppress(OSError), socket.create_connection((settings.HOST, settings.PORT), timeout=1):
        return True
    return False
