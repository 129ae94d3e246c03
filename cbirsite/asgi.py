"""The site, as the web server loads it."""

from contextlib import suppress

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import DatabaseError, connection, connections
from django.urls import get_resolver

from cbirsite.buffering import Buffering
from gallery.media import decoder
from gallery.migrating import refuse_newer
from retrieval.analysis import steps

application = Buffering(get_wsgi_application(), settings.WEB_THREADS)
decoder.spare_request_threads()
# Import the views now, so that the first request does not wait for them.
get_resolver().url_patterns  # noqa: B018
with suppress(DatabaseError):
    refuse_newer(connection)
    # Before anyone reads an album's counts. If it cannot be done now, the worker does it.
    steps.schedule()
connections.close_all()
