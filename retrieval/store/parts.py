"""Reading photos' parts."""

import hashlib
from collections.abc import Iterable

from retrieval.engine.arrays import Floats, Ints
from retrieval.engine.parts import Parts
from retrieval.engine.signature import Signature
from retrieval.store import caches, signatures


def read(ids: Iterable[int]) -> dict[int, bytes]:
    """As they are packed. Empty for a photo that has gone, or that has none of today's model."""
    wanted = list(ids)
    rows = signatures.rows(wanted, "recipe", "parts")
    found = {pk: _current(recipe, packed) for pk, recipe, packed in rows}
    return {pk: found.get(pk, b"") for pk in wanted}


def of(ids: Ints) -> Parts:
    return Parts(signatures.recipe().profile, list(read(ids.tolist()).values()))


def things(packed: bytes) -> Floats:
    """Of one photo."""
    profile = signatures.recipe().profile
    key = (profile, hashlib.sha1(packed, usedforsecurity=False).digest())
    found: Floats | None = caches.THINGS.get(key)
    if found is None:
        caches.THINGS.put(key, found := Parts(profile, [packed]).things()[0])
    return found


def in_signature(signature: Signature) -> bytes:
    return _current(signature.recipe, signature.parts)


def _current(recipe: str, packed: bytes | None) -> bytes:
    return packed if packed and signatures.recipe().agrees_with(recipe, ["semantic"]) else b""
