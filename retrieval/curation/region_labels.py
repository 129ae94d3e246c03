"""Curators' labels for regions, given one by one or as masks."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import IO

import numpy as np
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from gallery import access, limits
from gallery.imaging.opening import UnreadableError
from gallery.labelling.photo_finder import PhotoFinder
from gallery.media import decoder
from gallery.models import Album
from gallery.text import fold, storable
from retrieval import sandboxed
from retrieval.analysis.regions import searchable_keywords
from retrieval.curation import legends
from retrieval.engine.regions import segmentation
from retrieval.models import RegionLabel
from retrieval.search.region_conditions import is_searchable
from retrieval.store.regions import region_maps

# A region takes a mask's class when this much of it has that class.
LEAST_PURITY = 0.7
UNLABELLED = {"unlabelled", "unlabeled", "void"}


def offered_keywords(user: User) -> list[str]:
    labels = RegionLabel.objects.filter(access.photo_filter(user, through="photo__"))
    used = labels.order_by("keyword").values_list("keyword", flat=True).distinct()
    return list(dict.fromkeys([*searchable_keywords(), RegionLabel.NONE, *used]))


def label(user: User, photo_id: int, keywords: Mapping[int, str]) -> None:
    """By region number; an empty keyword removes the region's label."""
    regions = region_maps([photo_id]).get(photo_id)
    if regions is None or not all(0 < number <= regions.max() for number in keywords):
        raise ValidationError({"region": "The photo has no such region."})
    new = [
        RegionLabel(photo_id=photo_id, keyword=_keyword(keyword), user=user, x=x, y=y)
        for number, keyword in keywords.items()
        if keyword
        for x, y in [segmentation.innermost_point(regions == number)]
    ]
    with transaction.atomic():
        old = RegionLabel.objects.filter(photo=photo_id)
        old.filter(
            pk__in=[
                row.pk for row in old if segmentation.region_at(regions, row.x, row.y) in keywords
            ]
        ).delete()
        RegionLabel.objects.bulk_create(new)


def import_masks(
    user: User, album: Album, masks: Sequence[tuple[str, IO[bytes]]], legend: str
) -> int:
    """Each PNG is named as its photo and holds a class number per pixel. All or nothing."""
    classes = {
        number: "" if fold(name) in UNLABELLED else _keyword(name)
        for number, name in legends.read(legend).items()
    }
    finder = PhotoFinder(user, album, [{"filename": storable(name)} for name, _ in masks])
    planned: dict[int, dict[int, str]] = {}
    problems = []
    for name, file in masks:
        path = PurePosixPath(storable(name) or "unnamed")
        found = finder.named(str(path).removesuffix(path.suffix))
        try:
            if len(found) != 1:
                raise UnreadableError(f"{len(found) or 'No'} photos in the album have this name.")
            if found & planned.keys():
                raise UnreadableError("Another mask is for the same photo.")
            mask = decoder.run(sandboxed.mask, file, segmentation.SIDE)
            for photo_id, regions in (region_maps(found) or _not_indexed()).items():
                planned[photo_id] = _majorities(regions, mask, classes)
        except UnreadableError as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise ValidationError({"files": problems[:100]})
    with transaction.atomic():
        for photo_id, keywords in planned.items():
            label(user, photo_id, keywords)
    return sum(map(len, planned.values()))


def _not_indexed() -> dict[int, segmentation.RegionMap]:
    raise UnreadableError("Its photo has not been indexed yet.")


def _keyword(text: str) -> str:
    if len(keyword := fold(text)) > limits.TAG_LENGTH or not is_searchable(keyword):
        raise ValidationError(
            {
                "keyword": (
                    f"“{text}” is too long, or has a word or sign that searches use to "
                    "join or place keywords."
                )
            }
        )
    return keyword


def _majorities(
    regions: segmentation.RegionMap, mask: np.ndarray, classes: dict[int, str]
) -> dict[int, str]:
    """A number that the legend lacks means "none of these", except 0, which means unlabelled."""
    numbers, places = np.unique(mask, return_inverse=True)
    names = np.array(
        [classes.get(number, RegionLabel.NONE if number else "") for number in numbers.tolist()]
    )
    found = {}
    for number, inside in enumerate(segmentation.region_masks(regions), 1):
        keywords, counts = np.unique(names[places][inside], return_counts=True)
        if counts.max() >= LEAST_PURITY * counts.sum() and keywords[counts.argmax()]:
            found[number] = str(keywords[counts.argmax()])
    return found
