import os
import shutil
import socket
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connections

import cbirsite
from cbirsite import broker
from cbirsite.supervisor import Child, supervise
from gallery.services import accounts
from retrieval import model_cache
from retrieval.waking import INDEXING, TRAINING

MODEL_RETRY_SECONDS = 30


class Command(BaseCommand):
    help = "Migrates, fetches the model, and runs the web server and the worker until interrupted."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only", choices=["web", INDEXING, TRAINING], help="run one part, and do not migrate"
        )

    def handle(self, *_: Any, only: str | None, **__: Any) -> None:
        children = []
        if serves_pages := only in {None, "web"}:
            _check_port()
            children.append(
                Child(
                    "web server", ["-m", "gunicorn", "--config", "python:cbirsite.gunicorn_config"]
                )
            )
        if only != "web":
            options = [
                "--queues",
                only or f"{INDEXING},{TRAINING}",
                "--without-mingle",
                "--without-gossip",
                "--without-heartbeat",
            ]
            children.append(
                Child(
                    "worker",
                    ["-m", "celery", "--quiet", "--app", "cbirsite.celery", "worker", *options],
                )
            )
        if not only:
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            (settings.DATA_DIR / broker.FILE_NAME).unlink(missing_ok=True)
        address = settings.PUBLIC_URL + "/"
        if serves_pages and accounts.is_unclaimed():
            address = f"{settings.PUBLIC_URL}/{accounts.SETUP_PATH}?key={accounts.setup_key()}"
        connections.close_all()

        fetcher = Child(
            "model download",
            ["-m", "cbirsite", "fetch_model"],
            MODEL_RETRY_SECONDS,
            until_success=True,
        )
        scratch = settings.SCRATCH_DIR / f"serve-{settings.PORT}-{only or 'all'}"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        environment = os.environ | {
            "TMPDIR": str(scratch),
            "PROMETHEUS_MULTIPROC_DIR": str(scratch),
            # Children must find this code, and nothing in the current folder before it.
            "PYTHONPATH": os.pathsep.join(
                filter(
                    None, [str(Path(cbirsite.__file__).parents[1]), os.environ.get("PYTHONPATH")]
                )
            ),
            "PYTHONSAFEPATH": "1",
        }
        running = [] if model_cache.is_ready() else [fetcher]
        announced = not serves_pages
        with closing(supervise(running, environment)) as ticks:
            for _tick in ticks:
                # After one try for the model, the site starts with it or without it.
                if children and (fetcher.due or model_cache.is_ready()):
                    running += children
                    children = []
                elif not children and not announced and _is_listening():
                    announced = True
                    self.stdout.write(
                        f"\ncbirsite is running. Open {address}\nIts data is in "
                        f"{settings.DATA_DIR}. Press Ctrl-C to stop."
                    )
                    self.stdout.flush()


def _check_port() -> None:
    """A server that was just killed may take a moment to let go of it."""
    family = socket.AF_INET6 if ":" in settings.HOST else socket.AF_INET
    deadline = time.monotonic() + 3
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
