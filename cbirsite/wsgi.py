from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

application = get_wsgi_application()
# Import the views now, so that the first request does not wait for them.
get_resolver().url_patterns  # noqa: B018
