"""Labels as arrays to train on. Only what curators said is read here."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, QuerySet, Subquery

from gallery.batches import batches
from gallery.media import files
from gallery.models import Category, Label, Photo
from gallery.models.jobs import Status
from retrieval.analysis import predicting
from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.classifiers.predictor import Inputs
from retrieval.engine.classifiers.training import LEAST_PER_CLASS
from retrieval.engine.regions.segmentation import region_at
from retrieval.engine.signature import read_region_map
from retrieval.models import RegionLabel
from retrieval.store import signatures
from retrieval.store.regions import region_vectors

Name = TypeVar("Name", int, str)

LEAST_CLASSES = 2


@dataclass(frozen=True)
class Truth:
    photos: Ints  # per item
    classes: list[int] | list[str]
    targets: Floats  # (items, classes): 1, 0, or NaN where nobody has said


@dataclass(frozen=True)
class RegionTruth(Truth):
    tokens: Floats  # per item, what the built-in classifier goes by


def usable_labels() -> QuerySet[Label]:
    return Label.objects.filter(photo__trashed_at=None).exclude(photo__status=Status.FAILED)


def has_enough_labels() -> bool:
    """Whether `of_photos` would take the usable labels. It reads only a few of each category."""
    members = usable_labels().filter(category=OuterRef("pk"), belongs=True).values("pk")
    last_needed = Subquery(members[LEAST_PER_CLASS - 1 : LEAST_PER_CLASS])
    teachable = Category.objects.alias(last=last_needed).filter(last__isnull=False)
    return teachable[:LEAST_CLASSES].count() == LEAST_CLASSES


def of_photos(labels: QuerySet[Label]) -> Truth:
    """A photo with some category counts as not in the others; "not this" speaks for one only."""
    rows = list(labels.values_list("photo", "category", "belongs"))
    classes = _enough(
        Counter(category for _, category, belongs in rows if belongs), "categories", "photos"
    )
    column = {category: number for number, category in enumerate(classes)}
    said = np.array(
        [(p, column[c], belongs) for p, c, belongs in rows if c in column], dtype=np.int64
    )
    photos, row = np.unique(said[:, 0], return_inverse=True)
    targets = np.full((len(photos), len(classes)), np.nan, np.float32)
    targets[row[said[:, 2] == 1]] = 0
    targets[row, said[:, 1]] = said[:, 2]
    return Truth(photos, classes, targets)


def region_classes(labels: QuerySet[RegionLabel]) -> list[str]:
    counts = Counter(labels.filter(photo__trashed_at=None).values_list("keyword", flat=True))
    advice = (
        f" To train one keyword, label regions that are something else as “{RegionLabel.NONE}”."
    )
    names = _enough(counts, "keywords", "regions", advice)
    return [name for name in names if name != RegionLabel.NONE]


def of_regions(labels: QuerySet[RegionLabel], descriptor: str) -> tuple[RegionTruth, Inputs]:
    """Regions labelled "none" are in no class."""
    classes, by_photo = region_classes(labels), defaultdict(list)
    for label in labels.filter(
        photo__trashed_at=None, keyword__in=[*classes, RegionLabel.NONE]
    ).order_by("photo", "y", "x"):
        by_photo[label.photo_id].append(label)
    photos, targets, values, tokens = [], [], [], []
    for batch in batches(by_photo):
        for photo_id, signature in signatures.whole(batch).items():
            regions, own = read_region_map(signature.region_map), region_vectors(signature)
            described = predicting.describe_regions(
                descriptor, signature, partial(_working, photo_id)
            )
            for label in by_photo[photo_id]:
                if 0 < (number := region_at(regions, label.x, label.y)) <= len(described):
                    photos.append(photo_id)
                    targets.append([label.keyword == name for name in classes])
                    values.append(described[number - 1])
                    tokens.append(own[number - 1] if len(own) else np.zeros(own.shape[1]))
    if not values:
        raise ValidationError("The labelled regions have not been indexed with the model yet.")
    inputs = Inputs(np.array(values), np.full(len(values[0]), descriptor != "tokens"))
    truth = RegionTruth(np.array(photos), classes, np.array(targets, np.float32), np.array(tokens))
    return truth, inputs


def _working(photo_id: int) -> bytes:
    return files.rendition(Photo.objects.get(pk=photo_id), "working")


def _enough(counts: Counter[Name], classes: str, items: str, advice: str = "") -> list[Name]:
    names = sorted(name for name, count in counts.items() if count >= LEAST_PER_CLASS)
    if len(names) < LEAST_CLASSES:
        have = "none has" if not names else "only one has"
        raise ValidationError(
            f"This needs at least two {classes} with {LEAST_PER_CLASS} labelled "
            f"{items} each, and {have} that many.{advice}"
        )
    return names
