"""GET /healthz. It comes before all else, since a balancer asks by address and without TLS."""

from collections.abc import Callable

from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from gallery.migrating import is_migrated

Handler = Callable[[HttpRequest], HttpResponse]


def answer_health_checks(get_response: Handler) -> Handler:
    migrated = False

    def middleware(request: HttpRequest) -> HttpResponse:
        nonlocal migrated
        if request.path.rstrip("/") != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
            migrated = migrated or is_migrated(connection)
        except DatabaseError:
            return JsonResponse({"status": "the database is away"}, status=503)
        return JsonResponse(
            {"status": "ok" if migrated else "not migrated"}, status=200 if migrated else 503
        )

    return middleware
