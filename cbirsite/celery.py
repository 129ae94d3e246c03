"""The Celery app, and what a worker does beside its tasks."""

import gc
import os
import threading
from typing import Any

from celery import Celery, signals

from cbirsite import supervisor

# So that the system gives searches the processor first.
NICENESS = 10

app = Celery("cbirsite")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.update(imports=["retrieval.tasks"], worker_pool="threads", worker_concurrency=6)
app.set_default()

# With a receiver, Celery leaves Django's logging as it is.
signals.setup_logging.connect(lambda **_: None, weak=False)


@signals.worker_init.connect
def start_worker(**_: Any) -> None:
    os.nice(NICENESS)
    supervisor.end_with_supervisor()


@signals.worker_ready.connect
def start_sweeping(sender: Any, **_: Any) -> None:
    from retrieval import tasks  # noqa: PLC0415 (Django is set up only by now)
    from retrieval.jobs import sweep  # noqa: PLC0415

    gc.freeze()  # Or each large batch of rows would have the collector walk every loaded module.
    arguments = [sorted(sender.app.amqp.queues.consume_from), tasks.describe_worker]
    threading.Thread(target=sweep.sweep_forever, args=arguments, daemon=True).start()


@signals.worker_shutting_down.connect
def finish_quickly(**_: Any) -> None:
    from retrieval.jobs import leases  # noqa: PLC0415

    leases.stopping.set()
