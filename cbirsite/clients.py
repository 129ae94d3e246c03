"""Where a request really comes from, so that one person's wrong passwords lock out nobody else."""

import logging
import re

from django.conf import settings
from django.http import HttpRequest

logger = logging.getLogger(__name__)

# Some balancers add the port, which differs for each try.
WITH_PORT = re.compile(r"\[(.+)\]:\d+|([\d.]+):\d+")


def address(request: HttpRequest) -> str:
    """Each proxy appends whom it heard from. What stands before that, the client made up."""
    if settings.PROXIES:
        hops = request.headers.get("X-Forwarded-For", "").replace(",", " ").split()
        if hops:
            client = hops[-settings.PROXIES :][0][:50]
            found = WITH_PORT.fullmatch(client)
            return (found[1] or found[2]) if found else client
        logger.warning("The proxy sets no X-Forwarded-For, so all who sign in share one lock-out.")
    return str(request.META.get("REMOTE_ADDR", ""))
