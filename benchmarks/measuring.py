import os
import statistics
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client

from tools.servers import DEPLOYMENT_SETTINGS, Site


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_ms(work: Callable[[], object], runs: int = 9) -> float:
    """After one run that warms caches."""
    work()
    return 1000 * statistics.median(seconds(work) for _ in range(runs))


def megabytes(processes: list[psutil.Process]) -> float:
    """Proportional set size, so that shared libraries count once."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def site_at(data: Path) -> Site:
    """On the test services, if the benchmark runs inside them."""
    return Site(
        data, **{name: os.environ[name] for name in DEPLOYMENT_SETTINGS if name in os.environ}
    )


def session_of(user: User) -> str:
    """The cookie of a signed-in browser."""
    (client := Client()).force_login(user, settings.AUTHENTICATION_BACKENDS[-1])
    return client.session.session_key or ""


def row(*cells: object) -> None:
    print(
        "| "
        + " | ".join(
            f"{cell:,.3g}"
            if isinstance(cell, float) and cell < 100
            else f"{cell:,.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in cells
        )
        + " |",
        flush=True,
    )


def table(title: str, *columns: object) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))
