"""Prometheus metrics, and one log line per request."""

import logging
import os
import time
from collections.abc import Iterator

from django.http import HttpRequest, HttpResponse
from prometheus_client import CollectorRegistry, Histogram, generate_latest, multiprocess
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from cbirsite import status
from cbirsite.health import Handler
from retrieval.jobs import workers

logger = logging.getLogger("cbirsite.requests")

SEARCH_ROUTES = {
    "search",
    "search-results",
    "api:search-list",
    "api:search-detail",
    "api:search-feedback",
}
SEARCH_SECONDS = Histogram(
    "cbirsite_search_seconds", "Time to answer a search", ["route"], registry=None
)


def time_requests(get_response: Handler) -> Handler:
    # Several processes count in mapped files, and on a full disk a first write to one is fatal.
    for route in SEARCH_ROUTES:
        SEARCH_SECONDS.labels(route)

    def middleware(request: HttpRequest) -> HttpResponse:
        start = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - start
        # The route's name and not the path, which may hold a password link.
        route = request.resolver_match.view_name if request.resolver_match else ""
        if route in SEARCH_ROUTES:
            SEARCH_SECONDS.labels(route).observe(seconds)
        details = {
            "method": request.method,
            "route": route,
            "status": response.status_code,
            "seconds": round(seconds, 4),
        }
        logger.info("%(method)s %(route)s %(status)s %(seconds)s", details, extra=details)
        return response

    return middleware


class Library(Collector):
    """Read from the database, so every web process gives the same figures."""

    def collect(self) -> Iterator[Metric]:
        queue = GaugeMetricFamily(
            "cbirsite_queue_depth", "Work that is waiting or under way", labels=["queue"]
        )
        for name, depth in status.queue_depths().items():
            queue.add_metric([name], depth)
        yield queue
        yield CounterMetricFamily(
            "cbirsite_photos_indexed", "Its rate is the indexing rate", status.photos_indexed()
        )
        yield GaugeMetricFamily(
            "cbirsite_photos_failed",
            "Photos that could not be indexed",
            status.failed_photos().count(),
        )
        yield GaugeMetricFamily("cbirsite_workers", "Workers seen lately", workers.live().count())


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(Library())
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(SEARCH_SECONDS)
    return generate_latest(registry)
