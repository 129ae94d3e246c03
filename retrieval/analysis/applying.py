"""Runs one stage on a batch of dossiers, so that a failure is one photo's and one stage's."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction

from gallery.media import faults
from retrieval.analysis.stage import Dossier, Stage, StageKind


def prepare(kind: StageKind, dossiers: Sequence[Dossier]) -> Stage[Any] | None:
    """None if it cannot be set up, which fails it for all of these photos."""
    photos = [dossier.photo for dossier in dossiers]
    try:
        with faults.blamed_on(*photos):
            return kind(photos)
    except faults.PhotoError as error:
        for dossier in dossiers:
            dossier.failures[kind] = error
        return None


def load_needs(kind: StageKind, dossiers: Sequence[Dossier]) -> None:
    """For a stage that runs by itself: reads what earlier ones have stored."""
    for needed in kind.needs:
        results = needed.load([dossier.photo.pk for dossier in dossiers])
        for dossier in dossiers:
            if dossier.photo.pk in results:
                dossier.results[needed] = results[dossier.photo.pk]
            else:
                dossier.failures[needed] = faults.PhotoError(f"“{needed.label}” has no result.")


def compute(stage: Stage[Any], dossiers: Sequence[Dossier]) -> None:
    kind = type(stage)

    def work(some: Sequence[Dossier]) -> None:
        for dossier, result in zip(some, stage.compute_all(some), strict=True):
            dossier.results[kind] = result
            dossier.bases[kind] = stage.basis

    _isolating_failures(kind, dossiers, work)


def store(kind: StageKind, dossiers: Sequence[Dossier], revision: int) -> set[int]:
    """Inside the caller's transaction. Returns the ids of the photos whose results changed."""
    changed: set[int] = set()
    computed = [dossier for dossier in dossiers if kind in dossier.results]
    if not (computed and (stage := prepare(kind, computed))):
        return changed
    compute(stage, [dossier for dossier in computed if dossier.bases[kind] != stage.basis])

    def work(some: Sequence[Dossier]) -> None:
        with transaction.atomic():
            changed.update(stage.store({each.photo: each.results[kind] for each in some}, revision))

    _isolating_failures(kind, computed, work)
    return changed


def _isolating_failures(
    kind: StageKind, dossiers: Sequence[Dossier], work: Callable[[Sequence[Dossier]], None]
) -> None:
    """All at once, and if that fails, one by one."""
    for dossier in (each for each in dossiers if each.failures):
        for earlier, error in list(dossier.failures.items()):
            if earlier.is_vital or earlier in kind.needs:
                dossier.failures.setdefault(kind, error)
    if not (sound := [dossier for dossier in dossiers if kind not in dossier.failures]):
        return
    try:
        with faults.blamed_on(*(dossier.photo for dossier in sound), logged=len(sound) == 1):
            work(sound)
    except faults.PhotoError as error:
        if len(sound) == 1:
            sound[0].failures[kind] = error
        else:
            for dossier in sound:
                _isolating_failures(kind, [dossier], work)
