"""A perceptual hash, by which an owner's lookalikes are grouped. `copies` then compares them."""

from collections.abc import Collection, Mapping

from django.db.models import F, Q, QuerySet
from more_itertools import chunked, map_reduce

from gallery.models import Photo
from retrieval.analysis.stage import Dossier, Pace, Stage
from retrieval.analysis.stages.renditions import Renditions
from retrieval.analysis.stages.signatures import Signatures
from retrieval.engine import fingerprint as engine
from retrieval.engine.copies import are_copies
from retrieval.models import Fingerprint
from retrieval.store import signatures

KEYS = [f"key{number}" for number in range(engine.KEYS)]
# Blank pictures all share their keys, and comparing each with every other would be quadratic.
MOST_CANDIDATES = 2000
MOST_COMPARED = 8
# Each photo brings 24 keys to look for, and a statement may have 999 variables.
LOOKED_UP_AT_ONCE = 32


class Fingerprints(Stage[engine.Fingerprint]):
    name = "fingerprint"
    label = "Fingerprints"
    pace = Pace.QUICK
    needs = (Renditions, Signatures)

    def compute(self, dossier: Dossier) -> engine.Fingerprint:
        return engine.fingerprint(dossier.working)

    def store(self, results: Mapping[Photo, engine.Fingerprint], revision: int) -> Collection[int]:
        """What is known of a photo's copies stays."""
        Fingerprint.objects.bulk_create(
            [
                Fingerprint(photo=photo, bits=made.bits, **dict(zip(KEYS, made.keys, strict=True)))
                for photo, made in results.items()
            ],
            update_conflicts=True,
            update_fields=["bits", *KEYS],
            unique_fields=["photo"],
        )
        for owner_id, photos in map_reduce(results, lambda photo: photo.owner_id).items():
            for some in chunked(photos, LOOKED_UP_AT_ONCE):
                _group(owner_id, {photo.pk: results[photo] for photo in some})
        return [photo.pk for photo in results]

    @classmethod
    def forget(cls, photo: Photo) -> None:
        Fingerprint.objects.filter(photo=photo).delete()


def owned_by(owner_id: int, rows: QuerySet[Fingerprint]) -> QuerySet[Fingerprint]:
    """By an expression, so that the planner starts from the few rows and not the owner's many."""
    return rows.alias(owner=F("photo__owner") + 0).filter(owner=owner_id)


def _group(owner_id: int, prints: Mapping[int, engine.Fingerprint]) -> None:
    shared_key = Q()
    for number, key in enumerate(KEYS):
        wanted = {each for made in prints.values() for each in made.similar_keys[number]}
        shared_key |= Q(**{f"{key}__in": wanted})
    rows = owned_by(owner_id, Fingerprint.objects.filter(shared_key)).values_list("photo", "bits")
    candidates = list(rows[:MOST_CANDIDATES])
    for pk, made in prints.items():
        alike = [
            other
            for other, bits in candidates
            if other != pk and engine.alike(made.bits, bytes(bits))
        ]
        if alike:
            others = signatures.vectors(alike[:MOST_COMPARED])
            same = are_copies(signatures.vectors([pk]), others).any(axis=0)
            _join([pk, *others.ids[same].tolist()])


def _join(ids: list[int]) -> None:
    if len(ids) > 1:
        members = Fingerprint.objects.filter(photo__in=ids)
        groups = {group for group in members.values_list("group", flat=True) if group}
        first = min(groups or ids)
        joining = Q(photo__in=ids) | Q(group__in=groups - {first})
        Fingerprint.objects.filter(joining).update(group=first)
