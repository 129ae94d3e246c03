"""A photo's signature as it is stored, and stored vectors as arrays."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask, halves
from retrieval.engine.components import COMPONENTS, SIZE, SLICES
from retrieval.engine.components.component import Component, Encoder, Specimen
from retrieval.engine.jpeg.block_regions import block_regions
from retrieval.engine.jpeg.window_pairs import window_bits
from retrieval.engine.once import once
from retrieval.engine.regions.segmentation import SIDE, RegionMap


def _entry(component: Component) -> str:
    return f"{component.name}:{component.version}:{component.size}"


FULL_LAYOUT = " ".join(map(_entry, COMPONENTS.values()))


@dataclass(frozen=True)
class Signature:
    """Numbers are little-endian half floats, and never depend on other photos."""

    layout: str  # "name:version:size" of each component in `vectors`
    vectors: bytes
    region_vectors: bytes
    block_regions: bytes
    window_bits: bytes
    region_map: bytes


def extract(working_jpeg: bytes, encoder: Encoder | None) -> Signature:
    """Without an `encoder`, the learnt components are left out."""
    specimen = Specimen(working_jpeg, encoder)
    components = [each for each in COMPONENTS.values() if encoder or not each.learnt]
    return Signature(
        layout=" ".join(map(_entry, components)),
        vectors=b"".join(halves(component.extract(specimen)) for component in components),
        region_vectors=halves(specimen.region_vectors) if encoder else b"",
        block_regions=halves(block_regions(specimen.categories)),
        window_bits=window_bits(specimen.blocks),
        region_map=zlib.compress(specimen.regions.tobytes()),
    )


def read_region_map(stored: bytes) -> RegionMap:
    return np.frombuffer(zlib.decompress(stored), np.uint8).reshape(SIDE, SIDE)


@dataclass(frozen=True)
class Vectors:
    ids: Ints
    values: Floats  # (photos, SIZE), half precision; zeros where a component is absent
    present: Mask  # (photos, components)

    def __len__(self) -> int:
        return len(self.ids)

    def raw(self, *names: str) -> Floats:
        return np.concatenate([self.values[:, SLICES[n]] for n in names], axis=1, dtype=np.float32)

    @once
    def semantic(self) -> Floats:
        return self.raw("semantic")

    def has(self, name: str) -> Mask:
        return self.present[:, list(COMPONENTS).index(name)]

    def take(self, rows: Ints | Mask | slice) -> "Vectors":
        return Vectors(self.ids[rows], self.values[rows], self.present[rows])

    @classmethod
    def join(cls, parts: Sequence["Vectors"]) -> "Vectors":
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.present for part in parts]),
        )


def unpack(rows: Sequence[tuple[int, str, bytes]]) -> Vectors:
    """From (photo id, layout, vectors). A component of another version counts as absent."""
    blobs = (blob if layout == FULL_LAYOUT else bytes(2 * SIZE) for _, layout, blob in rows)
    values = np.frombuffer(bytearray().join(blobs), "<f2").reshape(len(rows), SIZE)
    present = np.ones((len(rows), len(COMPONENTS)), bool)
    for row, (_, layout, blob) in enumerate(rows):
        if layout != FULL_LAYOUT:
            entries = layout.split()
            ends = np.cumsum([int(entry.rpartition(":")[2]) for entry in entries])
            stored = dict(zip(entries, np.split(np.frombuffer(blob, "<f2"), ends), strict=False))
            for column, component in enumerate(COMPONENTS.values()):
                present[row, column] = _entry(component) in stored
                values[row, SLICES[component.name]] = stored.get(_entry(component), 0)
    return Vectors(np.array([row[0] for row in rows], dtype=np.int64), values, present)
