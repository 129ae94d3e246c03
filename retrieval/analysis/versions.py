"""Which version of each stage a photo has."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from django.db.models import QuerySet
from more_itertools import map_reduce

from gallery.batches import inline
from gallery.models import Photo
from retrieval.analysis.stage import Pace, StageKind
from retrieval.models import Analysis
from retrieval.store import signatures


class Version(NamedTuple):
    number: int
    recipe: str  # its digest, if the stage follows it


def current(stages: Iterable[StageKind]) -> dict[str, Version]:
    digest = signatures.recipe().digest
    return {
        each.name: Version(each.version, digest if each.follows_recipe else "") for each in stages
    }


def read(text: str) -> dict[str, Version]:
    entries = (entry.split(":") for entry in text.split())
    return {name: Version(int(number), recipe) for name, number, recipe in entries}


def updated(text: str, versions: Mapping[str, Version]) -> str:
    merged = sorted({**read(text), **versions}.items())
    return " ".join(f"{name}:{number}:{recipe}" for name, (number, recipe) in merged)


def without(text: str, stage: StageKind) -> str:
    return updated("", {name: had for name, had in read(text).items() if name != stage.name})


def is_behind(had: Mapping[str, Version], stage: StageKind, follow_recipe: bool) -> bool:
    """A higher number is a newer worker's, and is left as it is."""
    if not stage.is_on():
        return False
    if stage.name not in had:
        return stage.pace != Pace.ON_DEMAND
    theirs, ours = had[stage.name], current([stage])[stage.name]
    if theirs.number == ours.number:
        return follow_recipe and theirs.recipe != ours.recipe
    return theirs.number < ours.number


def in_use() -> Iterator[str]:
    """Each distinct text, by one look in the index, where DISTINCT would read all of it."""
    texts = Analysis.objects.order_by("versions").values_list("versions", flat=True)
    text = texts.first()
    while text is not None:
        yield text
        text = texts.filter(versions__gt=text).first()


def record(stages: Iterable[StageKind], photo_ids: Collection[int]) -> None:
    versions = current(stages)
    had = dict(Analysis.objects.filter(pk__in=inline(photo_ids)).values_list("pk", "versions"))
    for text, ids in map_reduce(had, had.__getitem__).items():
        if (new := updated(text, versions)) != text:
            Analysis.objects.filter(pk__in=ids).update(versions=new)
    first = updated("", versions)
    Analysis.objects.bulk_create(
        Analysis(pk=pk, versions=first) for pk in photo_ids if pk not in had
    )


def retract(stage: StageKind, photos: QuerySet[Photo]) -> None:
    """Records that these lack the stage, so that they are behind whenever it is on."""
    rows = Analysis.objects.filter(pk__in=photos.values("pk"), versions__contains=f"{stage.name}:")
    for text in list(rows.values_list("versions", flat=True).distinct()):
        rows.filter(versions=text).update(versions=without(text, stage))
