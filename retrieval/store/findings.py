"""The results of stages that have no table of their own."""

from collections.abc import Collection, Iterable, Mapping

from gallery.batches import among
from retrieval.models import Finding


def read(stage: str, photo_ids: Iterable[int]) -> dict[int, bytes]:
    rows = Finding.objects.filter(stage=stage).values_list("photo", "value")
    return {pk: bytes(value) for pk, value in among(rows, photo_ids, "photo")}


def write(stage: str, values: Mapping[int, bytes]) -> Collection[int]:
    """Returns the ids of the photos that had another value, or none."""
    old = read(stage, values)
    new = {pk: value for pk, value in values.items() if value != old.get(pk)}
    Finding.objects.filter(stage=stage, photo__in=new).delete()
    Finding.objects.bulk_create(Finding(photo_id=pk, stage=stage, value=new[pk]) for pk in new)
    return new.keys()
