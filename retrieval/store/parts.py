"""Reading photos' parts. A photo's parts are its regions, in the order of their numbers."""

from collections.abc import Iterable

from retrieval.engine.arrays import Floats, Ints, Ragged
from retrieval.engine.regions.segmentation import RegionMap
from retrieval.engine.signature import Signature, read_region_map
from retrieval.store import signatures


def vectors(ids: Ints) -> Ragged:
    """None for a photo that has gone, or whose parts are in another model's space."""
    rows = signatures.rows(ids, "recipe", "region_vectors")
    current = {pk: packed for pk, recipe, packed in rows if is_current(recipe)}
    return _unpacked([current.get(pk, b"") for pk in ids.tolist()])


def in_signature(signature: Signature) -> Floats:
    return _unpacked([signature.region_vectors if is_current(signature.recipe) else b""]).rows


def region_maps(photo_ids: Iterable[int]) -> dict[int, RegionMap]:
    return {pk: read_region_map(packed) for pk, packed in signatures.rows(photo_ids, "region_map")}


def is_current(recipe_text: str) -> bool:
    """Whether a signature with this recipe has parts that today's can be compared with."""
    return signatures.recipe().agrees_with(recipe_text, ["regions"])


def _unpacked(packed: list[bytes]) -> Ragged:
    return Ragged.from_halves(packed, signatures.recipe().profile.sizes.part)
