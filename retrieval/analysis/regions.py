"""A photo's regions, with what the classifiers and the curators call them."""

from dataclasses import dataclass

from gallery.models import Photo
from retrieval.analysis import predicting
from retrieval.engine.regions import segmentation
from retrieval.engine.regions.keywords import built_in_keywords
from retrieval.engine.regions.outlines import outline
from retrieval.models import Classifier
from retrieval.store import model_cache
from retrieval.store.regions import region_maps


@dataclass(frozen=True)
class Region:
    number: int
    area: float
    outline: str
    predicted: list[str]
    label: str


def searchable_keywords() -> list[str]:
    trained = predicting.active().get(Classifier.Target.REGIONS)
    built_in = built_in_keywords(model_cache.profile())
    return list(dict.fromkeys(built_in + (trained.classes if trained else [])))


def of_photo(photo: Photo) -> list[Region]:
    if (regions := region_maps([photo.pk]).get(photo.pk)) is None:
        return []
    labels = {
        segmentation.region_at(regions, row.x, row.y): row.keyword
        for row in photo.region_labels.all()
    }
    predicted = list(photo.keywords.all())
    return [
        Region(
            number,
            float(inside.mean()),
            outline(inside),
            [row.keyword for row in predicted if number in row.regions],
            labels.get(number, ""),
        )
        for number, inside in enumerate(segmentation.region_masks(regions), 1)
    ]
