"""Applies the active classifiers: categories to photos, and keywords to their regions."""

import io
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image

from gallery.batches import among, batches
from gallery.media import files
from gallery.models import Category, Photo
from gallery.records.changes import changing
from retrieval.engine.arrays import Floats, Ragged
from retrieval.engine.classifiers.model import Model, photo_inputs
from retrieval.engine.classifiers.region_inputs import in_context
from retrieval.engine.classifiers.training import Progress
from retrieval.engine.regions import keywords, tokens
from retrieval.engine.signature import read_region_map, unpack
from retrieval.models import Classifier, Prediction, RegionKeyword, Signature
from retrieval.store import signatures
from retrieval.store.snapshots import Snapshot

Target = Classifier.Target
# By photo id, the columns of its signature.
Columns = Mapping[int, Mapping[str, Any]]

COLUMNS = {
    Target.PHOTOS: ("layout", "vectors"),
    Target.REGIONS: ("layout", "vectors", "region_vectors", "region_map"),
}
DESCRIPTORS = {
    "tokens": "The encoder's patch tokens, in context",
    "paper": "Colour moments and wavelets",
}
# A keyword is a filter, so it must be surer than a category, which is ranked.
LEAST_REGION_CONFIDENCE = 0.65


def active() -> dict[str, Classifier]:
    return {
        each.target: each
        for each in Classifier.objects.filter(active=True).defer("arrays", "doubts")
    }


def model_of(classifier: Classifier) -> Model:
    return _model(classifier.pk, classifier.trained_at, classifier.kind)


@lru_cache(maxsize=3)
def _model(pk: int, trained_at: datetime, kind: str) -> Model:
    version = Classifier.objects.filter(pk=pk, trained_at=trained_at)
    return Model.from_bytes(kind, bytes(version.values_list("arrays", flat=True).get()))


def region_descriptors(photo_id: int, columns: Mapping[str, Any], descriptor: str) -> Floats:
    """One row per region; none if the photo was indexed without the model."""
    if descriptor == "tokens":
        photo = unpack([(photo_id, columns["layout"], columns["vectors"])])
        return in_context(region_tokens(columns), read_region_map(columns["region_map"]), photo)
    from retrieval.engine.regions.descriptors import describe  # noqa: PLC0415 (rarely needed)

    working = files.rendition(Photo.objects.get(pk=photo_id), "working")
    return describe(Image.open(io.BytesIO(working)), read_region_map(columns["region_map"]))


def region_tokens(columns: Mapping[str, Any]) -> Floats:
    return Ragged.from_halves([columns["region_vectors"]], tokens.SIZE).rows


def sure_of_regions(confidences: Floats) -> Floats:
    """(regions, keywords): 0 but for each region's best keyword, if that is sure enough."""
    best = confidences.max(axis=1, keepdims=True)
    return np.asarray(confidences * (confidences >= np.maximum(best, LEAST_REGION_CONFIDENCE)))


def _usable() -> dict[str, Classifier]:
    """Less any whose model has gone with an erased photo."""
    usable = {}
    for target, classifier in active().items():
        with suppress(Classifier.DoesNotExist):
            if classifier.trained_at and model_of(classifier):
                usable[target] = classifier
    return usable


def _versions(classifiers: dict[str, Classifier]) -> set[object]:
    return {(each.pk, each.trained_at) for each in classifiers.values()}


class Forecast:
    """Predictions made outside a transaction, to be stored inside one."""

    def __init__(self, columns: Columns, targets: Collection[str] = tuple(Target)) -> None:
        self.columns, self.targets = columns, targets
        self._compute(_usable())

    def store(self, photo_ids: set[int]) -> set[int]:
        """Replaces what these photos had. Returns those whose categories or keywords may differ."""
        if _versions(current := _usable()) != _versions(self.classifiers):
            self._compute(current)
        changed = set()
        if Target.PHOTOS in self.targets:
            known = set(Category.objects.values_list("pk", flat=True))
            new = [
                row
                for row in self.predictions
                if row.photo_id in photo_ids and row.category_id in known
            ]
            old = Prediction.objects.filter(photo__in=photo_ids)
            pairs = set(old.values_list("photo", "category")) ^ {
                (row.photo_id, row.category_id) for row in new
            }
            changed = {photo for photo, _ in pairs}
            old.delete()
            Prediction.objects.bulk_create(new)
        if Target.REGIONS in self.targets:
            changed = photo_ids
            RegionKeyword.objects.filter(photo__in=photo_ids).delete()
            RegionKeyword.objects.bulk_create(
                row for row in self.keywords if row.photo_id in photo_ids
            )
        return changed

    def _compute(self, classifiers: dict[str, Classifier]) -> None:
        self.classifiers = classifiers
        self.predictions: list[Prediction] = []
        self.keywords: list[RegionKeyword] = []
        if Target.PHOTOS in self.targets and Target.PHOTOS in classifiers and self.columns:
            self.predictions = self._categories(classifiers[Target.PHOTOS])
        if Target.REGIONS in self.targets:
            for photo_id in self.columns:
                self.keywords += self._keywords(photo_id, classifiers.get(Target.REGIONS))

    def _categories(self, classifier: Classifier) -> list[Prediction]:
        vectors = unpack([(pk, row["layout"], row["vectors"]) for pk, row in self.columns.items()])
        confidences = model_of(classifier).confidences(
            photo_inputs(vectors, classifier.inputs).values
        )
        confidences[~np.all([vectors.has(name) for name in classifier.inputs], axis=0)] = 0
        return [
            Prediction(
                photo_id=int(vectors.ids[row]),
                category_id=classifier.classes[column],
                confidence=float(confidences[row, column]),
            )
            for row, column in zip(*np.nonzero(confidences), strict=True)
        ]

    def _keywords(self, photo_id: int, classifier: Classifier | None) -> list[RegionKeyword]:
        """A curator's model adds its keywords, and takes over those that it is better at."""
        columns = self.columns[photo_id]
        vectors = region_tokens(columns)
        if not len(vectors):
            return []
        confidences = dict(keywords.built_in_confidences(vectors))
        if classifier:
            own = model_of(classifier).confidences(
                region_descriptors(photo_id, columns, classifier.inputs[0])
            )
            trained = zip(classifier.classes, sure_of_regions(own).clip(max=1).T, strict=True)
            confidences |= {name: each for name, each in trained if name not in classifier.deferred}
        extents = keywords.extents(read_region_map(columns["region_map"]), confidences)
        return [RegionKeyword(photo_id=photo_id, **vars(extent)) for extent in extents]


def reclassify(target: str, progress: Progress) -> None:
    """Every indexed photo, a batch at a time, so that searches and uploads go on."""
    ids, names = np.flatnonzero(signatures.signed(Snapshot())).tolist(), COLUMNS[Target(target)]
    for number, batch in enumerate(batches(ids)):
        progress(number * len(batch) / len(ids))
        rows = signatures.rows(batch, *names)
        forecast = Forecast({pk: dict(zip(names, row, strict=True)) for pk, *row in rows}, [target])
        with changing(counted=False) as edit:
            remaining = among(Signature.objects.values_list("pk", flat=True), batch)
            edit.photo_ids.update(forecast.store(set(remaining)))
