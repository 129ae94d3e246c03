"""The site, as the web server loads it."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection
from django.urls import get_resolver

from cbirsite.buffering import Buffering
from gallery.media import decoder
from gallery.migrating import refuse_newer


def _prepare_library() -> None:
    """Queues backfills before anyone reads an album's counts. If it cannot, the worker will."""
    from retrieval.analysis import steps  # noqa: PLC0415 (Django is set up only by now)

    with suppress(DatabaseError), closing(connection):
        refuse_newer(connection)
        steps.schedule()


application = Buffering(get_wsgi_application(), settings.WEB_THREADS)
decoder.spare_request_threads()
# Import the views now, so that the first request does not wait for them.
get_resolver().url_patterns  # noqa: B018
gc.freeze()  # Or requests would pause while the collector walks every loaded module.
# On a thread, since the server may load this inside its event loop, where Django runs no queries.
with ThreadPoolExecutor(1) as pool:
    pool.submit(_prepare_library).result()
# Beside SQLite the worker shares this machine's index, and keeps it up.
if connection.vendor != "sqlite":
    threading.Thread(target=import_module("retrieval.store.index").keep_up, daemon=True).start()
