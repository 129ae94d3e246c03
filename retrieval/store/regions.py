"""Reading photos' regions."""

from collections.abc import Iterable

from retrieval.engine.arrays import Floats, Ragged
from retrieval.engine.regions.segmentation import RegionMap
from retrieval.engine.signature import Signature, read_region_map
from retrieval.store import signatures


def region_vectors(signature: Signature) -> Floats:
    """In the order of their numbers. None if they are in another model's space."""
    packed = signature.region_vectors if has_current_regions(signature) else b""
    return Ragged.from_halves([packed], signatures.recipe().profile.sizes.region).rows


def region_maps(photo_ids: Iterable[int]) -> dict[int, RegionMap]:
    return {pk: read_region_map(packed) for pk, packed in signatures.rows(photo_ids, "region_map")}


def has_current_regions(signature: Signature) -> bool:
    return signatures.recipe().agrees_with(signature.recipe, ["regions"])
