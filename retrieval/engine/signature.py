"""A photo's signature as the database keeps it, and photos' vectors as arrays."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise, starmap

import numpy as np

from retrieval.engine import parts
from retrieval.engine.arrays import Floats, Ints, Mask, halves
from retrieval.engine.components import COMPONENTS
from retrieval.engine.components.component import Encoder, Specimen
from retrieval.engine.jpeg.block_regions import block_regions
from retrieval.engine.jpeg.window_pairs import window_bits
from retrieval.engine.once import once
from retrieval.engine.recipe import Recipe
from retrieval.engine.regions.segmentation import SIDE, RegionMap


@dataclass(frozen=True)
class Signature:
    """Numbers are little-endian half floats, and never depend on other photos."""

    recipe: str  # "name:version:size" of each component in `vectors`
    vectors: bytes
    region_vectors: bytes
    block_regions: bytes
    window_bits: bytes
    region_map: bytes
    parts: bytes | None  # None until it has been made with the model


def extract(working_jpeg: bytes, recipe: Recipe, encoder: Encoder | None) -> Signature:
    """Without an `encoder`, the learnt components are left out."""
    specimen = Specimen(working_jpeg, recipe.profile, encoder)
    components = [each for each in COMPONENTS.values() if encoder or not each.learnt]
    return Signature(
        recipe=" ".join(recipe.entries[component.name] for component in components),
        vectors=b"".join(halves(component.extract(specimen)) for component in components),
        region_vectors=halves(specimen.region_vectors) if encoder else b"",
        block_regions=halves(block_regions(specimen.categories)),
        window_bits=window_bits(specimen.blocks),
        region_map=zlib.compress(specimen.regions.tobytes()),
        parts=parts.pack(recipe.profile, specimen.encoding.parts) if encoder else None,
    )


def read_region_map(packed: bytes) -> RegionMap:
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(SIDE, SIDE)


@dataclass(frozen=True)
class Vectors:
    recipe: Recipe
    ids: Ints
    values: Floats  # (photos, recipe.size), half precision; zeros where a component is absent
    present: Mask  # (photos, components)

    def __len__(self) -> int:
        return len(self.ids)

    def raw(self, *names: str) -> Floats:
        chosen = [self.values[:, self.recipe.slices[name]] for name in names]
        return np.concatenate(chosen, axis=1, dtype=np.float32)

    @once
    def semantic(self) -> Floats:
        return self.raw("semantic")

    def has(self, name: str) -> Mask:
        return self.present[:, list(COMPONENTS).index(name)]

    def has_all(self, names: Sequence[str]) -> Mask:
        return np.asarray(np.all([self.has(name) for name in names], axis=0))

    def take(self, rows: Ints | Mask | slice) -> "Vectors":
        return Vectors(self.recipe, self.ids[rows], self.values[rows], self.present[rows])

    @classmethod
    def join(cls, parts: Sequence["Vectors"]) -> "Vectors":
        return cls(
            parts[0].recipe,
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.present for part in parts]),
        )


def unpack(recipe: Recipe, rows: Sequence[tuple[int, str, bytes]]) -> Vectors:
    """From (photo id, recipe's text, vectors). A component made otherwise counts as absent."""
    blobs = (blob if text == recipe.text else bytes(2 * recipe.size) for _, text, blob in rows)
    values = np.frombuffer(bytearray().join(blobs), "<f2").reshape(len(rows), recipe.size)
    present = np.ones((len(rows), len(COMPONENTS)), bool)
    for row, (_, text, blob) in enumerate(rows):
        if text != recipe.text:
            theirs = _slices_by_entry(text)
            for column, (name, entry) in enumerate(recipe.entries.items()):
                present[row, column] = entry in theirs
                if entry in theirs:
                    values[row, recipe.slices[name]] = np.frombuffer(blob, "<f2")[theirs[entry]]
    return Vectors(recipe, np.array([row[0] for row in rows], dtype=np.int64), values, present)


@lru_cache(maxsize=8)
def _slices_by_entry(text: str) -> dict[str, slice]:
    ends = accumulate((int(entry.rpartition(":")[2]) for entry in text.split()), initial=0)
    return dict(zip(text.split(), starmap(slice, pairwise(ends)), strict=True))
