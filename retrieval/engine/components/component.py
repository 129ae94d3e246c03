"""What a component of the signature is, and what it is extracted from."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats, Ints, Pixels
from retrieval.engine.encoder.runtime import Encoding
from retrieval.engine.encoder_profiles.profile import Profile, Sizes
from retrieval.engine.jpeg.categories import block_categories
from retrieval.engine.jpeg.coefficients import read_luminance
from retrieval.engine.once import once
from retrieval.engine.regions import segmentation, tokens

Encoder = Callable[[Image.Image], Encoding]


class Specimen:
    """A working JPEG, with each costly view of it made once for all components."""

    def __init__(self, jpeg: bytes, profile: Profile, encoder: Encoder | None = None) -> None:
        self.jpeg = jpeg
        self.profile = profile
        self.encoder = encoder
        self.image = Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB")
        self.pixels: Pixels = np.asarray(self.image)

    @once
    def encoding(self) -> Encoding:
        assert self.encoder, "only components that need the model ask for this"
        return self.encoder(self.image)

    @once
    def blocks(self) -> Ints:
        return read_luminance(self.jpeg).blocks

    @once
    def categories(self) -> Ints:
        return block_categories(self.blocks)

    @once
    def regions(self) -> segmentation.RegionMap:
        return segmentation.segment(self.image)

    @once
    def region_vectors(self) -> Floats:
        means = tokens.region_tokens(self.encoding.patches, self.regions)
        return self.profile.codebook.reduce(means)


@dataclass(frozen=True)
class Component:
    name: str
    label: str
    description: str
    size: int | Callable[[Sizes], int]  # the latter if it depends on the model
    extract: Callable[[Specimen], Floats]
    # Share of the score in a search by example, before any thumbs.
    weight: float
    # Raise when `extract` changes: photos' vectors are then remade in the background.
    version: int = 1
    # Learnt embeddings need the model and are compared by angle; the rest by distance.
    learnt: bool = False
    # Compare square roots, so that the fullest bins do not drown the others.
    rooted: bool = False
    # Give every value the same spread before comparing.
    standardised: bool = False

    def size_with(self, profile: Profile) -> int:
        return self.size if isinstance(self.size, int) else self.size(profile.sizes)
