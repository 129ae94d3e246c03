"""The site, as the web server loads it."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from cbirsite.buffering import Buffering
from gallery.media import decoder

application = Buffering(get_wsgi_application(), settings.WEB_THREADS)
decoder.spare_request_threads()
# Import the views now, so that the first request does not wait for them.
get_resolver().url_patterns  # noqa: B018
