"""The classifiers in use, and what they are given."""

import io
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

import numpy as np
from PIL import Image

from gallery.models import Category
from retrieval.engine.arrays import Floats
from retrieval.engine.classifiers.predictor import Predictor
from retrieval.engine.classifiers.region_inputs import COMPONENTS_READ, in_context
from retrieval.engine.signature import Signature, read_region_map
from retrieval.models import Classifier
from retrieval.store import caches, signatures
from retrieval.store.regions import region_vectors

DESCRIPTORS = {
    "tokens": "The encoder's patch tokens, in context",
    "paper": "Colour moments and wavelets",
    "paper_texture": "Colour moments, wavelet texture and place",
}
# A keyword is a filter, so it must be surer than a category, which is ranked.
LEAST_REGION_CONFIDENCE = 0.65


def active() -> dict[str, Classifier]:
    """By target."""
    rows = Classifier.objects.filter(active=True).defer("arrays", "doubts")
    return {classifier.target: classifier for classifier in rows}


def classifier_for(category: Category) -> Classifier | None:
    """The classifier in use, if it knows the category, and some photo still has that label."""
    classifier = active().get(Classifier.Target.PHOTOS)
    knows = classifier and category.pk in classifier.classes
    stands = knows and Category.objects.with_members().filter(pk=category.pk).exists()
    return classifier if stands else None


def is_current(classifier: Classifier) -> bool:
    """Whether it has been trained, and on inputs that are still made in the same way."""
    components = classifier.inputs
    if classifier.target == Classifier.Target.REGIONS:
        components = COMPONENTS_READ if classifier.inputs == ["tokens"] else []
    return bool(classifier.trained_at) and signatures.recipe().agrees_with(
        classifier.recipe, components
    )


def predictor_of(classifier: Classifier) -> Predictor | None:
    """None while it waits to be trained again."""
    with suppress(Classifier.DoesNotExist):  # A photo that it learnt was erased this moment.
        if classifier.trained_at and is_current(classifier):
            return _predictor(classifier.pk, classifier.trained_at, classifier.kind)
    return None


@caches.PREDICTORS.keeps
def _predictor(pk: int, trained_at: datetime, kind: str) -> Predictor:
    version = Classifier.objects.filter(pk=pk, trained_at=trained_at)
    return Predictor.from_bytes(kind, bytes(version.values_list("arrays", flat=True).get()))


def describe_regions(descriptor: str, signature: Signature, working: Callable[[], bytes]) -> Floats:
    """One row per region. By tokens there are none, if the photo was indexed without the model."""
    regions = read_region_map(signature.region_map)
    if descriptor == "tokens":
        photo = signatures.vectors_in({0: signature})
        return in_context(region_vectors(signature), regions, photo)
    from retrieval.engine.regions import (  # noqa: PLC0415 (rarely needed)
        descriptors,
        texture_descriptors,
    )

    describe = descriptors.describe if descriptor == "paper" else texture_descriptors.describe
    return describe(Image.open(io.BytesIO(working())), regions)


def sure_of_regions(confidences: Floats) -> Floats:
    """(regions, keywords): 0 but for each region's best keyword, if that is sure enough."""
    best = confidences.max(axis=1, keepdims=True)
    return np.asarray(confidences * (confidences >= np.maximum(best, LEAST_REGION_CONFIDENCE)))
