from typing import Any

from django.core import exceptions as django
from rest_framework import exceptions, serializers, views
from rest_framework.response import Response

from gallery.imaging.opening import UnreadableError
from gallery.media.files import OfflineError


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    """Services raise Django's errors and the gallery's own."""
    if isinstance(error, django.ValidationError):
        error = exceptions.ValidationError(serializers.as_serializer_error(error))
    elif isinstance(error, OfflineError | UnreadableError):
        error = exceptions.NotFound(str(error))
    elif isinstance(error, django.SuspiciousOperation):
        error = exceptions.ParseError("The request is too large, or has too many fields.")
    elif isinstance(error, RecursionError):
        error = exceptions.ParseError("The request is nested too deeply.")
    return views.exception_handler(error, context)
