"""Which workers are running, as each says every few seconds."""

import os
import socket
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from retrieval.models import Worker

PRESUMED_DEAD = timedelta(seconds=30)


def live() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=timezone.now() - PRESUMED_DEAD).order_by("name")


def all_use(recipe_digest: str) -> bool:
    """While they differ, whatever one remade for its recipe another would make back."""
    return not live().exclude(recipe=recipe_digest).exists()


def check_in(**state: object) -> None:
    Worker.objects.update_or_create(name=_name(), defaults=state | {"seen_at": timezone.now()})


def check_out() -> None:
    Worker.objects.filter(name=_name()).delete()


def forget_dead() -> None:
    Worker.objects.exclude(pk__in=live().values("pk")).delete()


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
