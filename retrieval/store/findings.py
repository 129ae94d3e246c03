"""Reading the results of stages that have no table of their own."""

from collections.abc import Iterable

from gallery.batches import among
from retrieval.models import Finding


def read(stage: str, photo_ids: Iterable[int]) -> dict[int, bytes]:
    rows = Finding.objects.filter(stage=stage).values_list("photo", "value")
    return {pk: bytes(value) for pk, value in among(rows, photo_ids, "photo")}
