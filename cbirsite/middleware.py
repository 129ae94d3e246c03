"""Turns what cannot be served into a clear answer."""

import errno
import logging
from typing import Any

from django.core.exceptions import ValidationError
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.defaultfilters import filesizeformat

from cbirsite.health import Handler
from gallery import limits

logger = logging.getLogger(__name__)

# Every other route takes a form's worth.
BODY_LIMITS = {
    "api:album-photos": limits.UPLOAD_BYTES,
    "api:mask-import": limits.ATTACHMENT_BYTES,
    "api:label-import": limits.ATTACHMENT_BYTES,
    "api:search-list": limits.ATTACHMENT_BYTES,
    "ask": limits.ATTACHMENT_BYTES,
}


class Refusals:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        limit = BODY_LIMITS.get(
            request.resolver_match.view_name if request.resolver_match else "", limits.FORM_BYTES
        )
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > limit:
            return refusal(request, f"The request is larger than {filesizeformat(limit)}.", 413)
        # Django would read such a body as empty.
        if not length and "chunked" in request.headers.get("Transfer-Encoding", ""):
            return refusal(request, "The request must have a Content-Length.", 411)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, ValidationError):
            return refusal(request, " ".join(error.messages), 400)
        if is_disk_full(error):
            logger.error("The disk is full: %s", error)
            return refusal(
                request, "The server's disk is full. What was stored before is safe.", 507
            )
        return None


def is_disk_full(error: Exception) -> bool:
    if isinstance(error, OperationalError):
        # SQLite reports a log that cannot grow as an I/O error.
        return any(
            sign in str(error) for sign in ("disk is full", "disk I/O error", "No space left")
        )
    return isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


def refusal(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/") or "application/json" in request.headers.get("Accept", ""):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "error.html", {"detail": detail, "status": status}, status=status)
