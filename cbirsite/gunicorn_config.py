"""gunicorn -c python:cbirsite.gunicorn_config"""

import os

from cbirsite import settings, supervisor

wsgi_app = "cbirsite.wsgi"
bind = (
    f"[{settings.HOST}]:{settings.PORT}"
    if ":" in settings.HOST
    else f"{settings.HOST}:{settings.PORT}"
)
# Threads share one copy of the model and the index, and the heavy work releases the GIL.
workers = int(os.environ.get("WEB_CONCURRENCY") or 1)
worker_class = "gthread"
threads = max(8, 2 * settings.CORES)
timeout = 120
graceful_timeout = 5
limit_request_line = 8190
worker_tmp_dir = str(settings.SCRATCH_DIR)
control_socket_disable = True
logconfig_dict = settings.LOGGING


def when_ready(_server: object) -> None:
    supervisor.end_with_supervisor()
