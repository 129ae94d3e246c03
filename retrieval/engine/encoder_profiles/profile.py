"""What an encoder profile is: all that depends on which pretrained model is used."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from retrieval.engine.arrays import Floats, unit
from retrieval.engine.once import once

SHIPPED = Path(__file__).with_name("data")
PEAKS_FILE = "activation_peaks.npz"
CODEBOOK_FILE = "codebook.npz"
REGION_CLASSIFIER_FILE = "region_classifier.npz"
PART_FILE = "part.npz"
TEXTS_FILE = "texts.npz"
TYPICAL_FILE = "typical.npz"


@dataclass(frozen=True)
class Checkpoint:
    repository: str
    revision: str
    digests: Mapping[str, str]  # SHA-256 of each of the publisher's files


@dataclass(frozen=True)
class Sizes:
    width: int  # of a token, and of the pooled vector
    heads: int
    layers: int
    image_side: int
    patch_side: int
    text_length: int
    region: int  # of a region's vector, once the codebook has reduced it
    words: int  # in the codebook

    @property
    def head_width(self) -> int:
        return self.width // self.heads

    @property
    def grid_side(self) -> int:
        return self.image_side // self.patch_side

    @property
    def patches(self) -> int:
        return self.grid_side**2

    @property
    def parts_side(self) -> int:
        """A part is a square of four patches."""
        return self.grid_side // 2

    @property
    def parts(self) -> int:
        return self.parts_side**2


@dataclass(frozen=True)
class Thresholds:
    """Each model has its own range of cosines, so these are measured for each."""

    # Words. How far a perfect match's cosine lies above an unrelated photo's.
    words_range: float
    # The other figures for words are in that range. How far a photo's best part usually scores
    # above its whole.
    words_part_lift: float
    # From this score of its whole on, the thing is a photo's subject.
    words_subject: float
    # Nothing matches unless the best score reaches this.
    words_least_best: float
    # A match has at least the first score, and is within the second of the best.
    words_least: float
    words_behind_best: float
    # The least score, against typical photos, of one that shows the thing at all: the red of a bus.
    words_trace: float
    # Examples, by meaning in the typical space. Nothing matches unless the best reaches the first,
    # and a photo that reaches the second always does.
    example_least_best: float
    example_certain: float
    # The likeness, at most about 1, from which two parts show the same kind of thing.
    part_least: float
    # The probability from which the built-in classifier gives a region a keyword.
    keyword_least: float


@dataclass(frozen=True)
class Codebook:
    """Fixed for all libraries, so that a photo's vectors never depend on other photos."""

    mean: Floats  # (width,)
    projection: Floats  # (width, region): standardises, then keeps the principal axes
    words: Floats  # (words, region): typical regions

    def reduce(self, tokens: Floats) -> Floats:
        return unit((tokens - self.mean) @ self.projection)

    def strengths(self, regions: Floats) -> Floats:
        """Per word, the squared cosine of the region most like it."""
        return np.asarray((regions @ self.words.T).max(axis=0, initial=0) ** 2)


@dataclass(frozen=True)
class TypicalPart:
    """Parts are stored as offsets from it."""

    mean: Floats  # (width,)
    spread: Floats  # likewise


@dataclass(frozen=True)
class Texts:
    """Vectors of what people commonly ask for."""

    things: Floats  # (count, width)
    sentences: Floats

    @once
    def typical(self) -> Floats:
        return np.asarray(self.things.mean(axis=0))

    @once
    def distinct_things(self) -> Floats:
        return self.things - self.typical


@dataclass(frozen=True, eq=False)
class Profile:
    name: str  # the value of CBIR_MODEL that chooses it
    # Kept with its vectors, which are never compared with another mark's. Change it along with
    # the checkpoint, merging or data: the model is then converted again, and every vector remade.
    mark: str
    cache_name: str  # with the mark, the folder of the converted model
    checkpoint: Checkpoint
    sizes: Sizes
    merges: tuple[int, ...]  # tokens merged away in each layer of the image tower
    thresholds: Thresholds
    data: Path  # the folder of its shipped statistics, which `tools/` remakes

    def activation_peaks(self) -> dict[str, Floats]:
        """Shipped, not measured on each machine, so that all convert to the same integers."""
        return self._read(PEAKS_FILE)

    @once
    def codebook(self) -> Codebook:
        arrays = self._read(CODEBOOK_FILE)
        return Codebook(**{name: array.astype(np.float32) for name, array in arrays.items()})

    @once
    def region_classifier(self) -> dict[str, np.ndarray]:
        return self._read(REGION_CLASSIFIER_FILE)

    @once
    def typical(self) -> dict[str, Floats]:
        """The mean and variance of each component."""
        return self._read(TYPICAL_FILE)

    @once
    def typical_part(self) -> TypicalPart:
        return TypicalPart(**self._read(PART_FILE))

    @once
    def texts(self) -> Texts:
        arrays = self._read(TEXTS_FILE)
        return Texts(**{name: array.astype(np.float32) for name, array in arrays.items()})

    def _read(self, name: str) -> dict[str, np.ndarray]:
        with np.load(self.data / name) as arrays:
            return dict(arrays)
