"""Which of an owner's photos are one picture: copies, edits, RAW and JPEG pairs, and bursts."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

import numpy as np
from django.conf import settings
from more_itertools import map_reduce

from gallery.batches import in_order
from gallery.media import files
from gallery.models import Photo
from retrieval.analysis.stage import Dossier, Stage
from retrieval.analysis.stages.signatures import Signatures
from retrieval.engine.arrays import Floats, unit
from retrieval.engine.copies import are_copies
from retrieval.engine.signature import Vectors
from retrieval.store import fits, model_cache, signatures
from retrieval.store.collection import Stored
from retrieval.store.snapshots import Snapshot

BURST = timedelta(seconds=2)
MOST_IN_BURST = 20
# Cosines of meaning: from which shots of one moment are one picture, and from which a photo is
# worth laying on another.
SAME_SCENE = 0.75
MAY_BE_EDIT = 0.45
CHECKED = 3
# So that JavaScript can hold it.
NUMBER_BITS = 52


class Stacks(Stage[list[Photo]]):
    """A result is the photos that one belongs with."""

    name = "stacks"
    label = "Stacking"
    needs = (Signatures,)

    def __init__(self, photos: Sequence[Photo]) -> None:
        super().__init__(photos)
        self.sure: dict[Photo, list[Photo]] = {}
        self.lookalikes: dict[Photo, list[Photo]] = {}
        snapshot = Snapshot()
        for owner, own in map_reduce(photos, lambda photo: photo.owner).items():
            library = Stored(snapshot, ("owned", owner.pk), snapshot.owned_or_in(owner, []))
            for photo in own:
                vectors = signatures.vectors([photo.pk])
                near = _nearest(vectors, library)
                copies = near.take(np.flatnonzero(are_copies(vectors, near).any(axis=0)))
                self.sure[photo] = _alike(
                    vectors, Vectors.join([copies, _same_moment(photo)]), SAME_SCENE
                )
                self.lookalikes[photo] = _alike(vectors, near, MAY_BE_EDIT)

    def compute(self, dossier: Dossier) -> list[Photo]:
        photo = dossier.photo
        unsure = [each for each in self.lookalikes[photo] if each not in self.sure[photo]]
        if not (unsure and (thumbnail := files.kept(photo, "thumbnails"))):
            return self.sure[photo]
        found = fits.of(thumbnail, unsure)
        return self.sure[photo] + [each for each in unsure if found[each.pk].is_same_picture]

    def store(self, results: Mapping[Photo, list[Photo]], revision: int) -> Collection[int]:
        for photo, kin in results.items():
            # By key, since one may have been edited or erased meanwhile.
            keys = {each.pk: each.key for each in [photo, *kin]}
            members = Photo.objects.filter(pk__in=keys, key__in=keys.values())
            known = set(filter(None, members.values_list("stack", flat=True)))
            # A photo that is alone gets a number too, or having one would tell of unshared copies.
            number = min(known, default=secrets.randbits(NUMBER_BITS) + 1)
            Photo.objects.filter(stack__in=known - {number}).update(stack=number)
            members.update(stack=number)
        return []  # No search goes by it.

    @classmethod
    def forget(cls, photo: Photo) -> None:
        Photo.objects.filter(pk=photo.pk).update(stack=None)

    @classmethod
    def is_on(cls) -> bool:
        return bool(settings.STACKS)

    @classmethod
    def can_refine(cls) -> bool:
        return cls.is_on() and model_cache.is_ready()


def _same_moment(photo: Photo) -> Vectors:
    if not (photo.stamped_at and photo.taken_at):
        return signatures.vectors([])
    shots = Photo.objects.filter(
        taken_at__range=(photo.taken_at - BURST, photo.taken_at + BURST),
        stamped_at__range=(photo.stamped_at - BURST, photo.stamped_at + BURST),
    )
    rows = shots.exclude(pk=photo.pk).values_list("pk", "owner", "camera")[: 5 * MOST_IN_BURST]
    own = [pk for pk, *taker in rows if taker == [photo.owner_id, photo.camera]]
    return signatures.vectors(own[:MOST_IN_BURST])


def _nearest(vectors: Vectors, library: Stored) -> Vectors:
    if not len(vectors):
        return vectors
    return library.most_alike(library.space.place(vectors), library.members, CHECKED).vectors


def _alike(one: Vectors, others: Vectors, least: float) -> list[Photo]:
    cosines = (_meaning(others) @ _meaning(one).T).max(axis=1, initial=0)
    return list(in_order(Photo, others.ids[cosines >= least].tolist()))


def _meaning(vectors: Vectors) -> Floats:
    centred = vectors.semantic - vectors.recipe.profile.typical["semantic"][0]
    return np.asarray(unit(centred) * vectors.has("semantic")[:, None])
