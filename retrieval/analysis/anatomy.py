"""How a photo is seen: its signature as things to draw, and its progressive decoding."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from gallery.media import files
from gallery.models import Photo
from retrieval.analysis import regions
from retrieval.analysis.stages import stream_keys
from retrieval.engine.components import COMPONENTS
from retrieval.engine.components.colour import BIN_COLOURS
from retrieval.engine.jpeg import progressive
from retrieval.engine.jpeg.categories import block_categories
from retrieval.engine.jpeg.coefficients import Luminance, read_luminance
from retrieval.engine.regions.outlines import squares
from retrieval.store import signatures

LEAST_COLOUR_SHARE = 0.01


@dataclass(frozen=True)
class Swatch:
    colour: str
    share: float


@dataclass(frozen=True)
class BlockRegion:
    category: int
    area: float
    outline: str


@dataclass(frozen=True)
class Anatomy:
    components: dict[str, list[float]]
    stream_key: list[float]
    palette: list[Swatch]
    regions: list[regions.Region]
    block_regions: list[BlockRegion]
    block_grid: list[int]  # columns and rows: the box that block outlines are drawn in


def of_photo(photo: Photo) -> Anatomy | None:
    """None until it has been indexed."""
    if not len(vectors := signatures.vectors([photo.pk])):
        return None
    shares, working = vectors.raw("colour")[0], files.rendition(photo, "working")
    blocks = read_luminance(working).blocks
    groups = block_categories(blocks)[:, 0].reshape(blocks.shape[:2])
    return Anatomy(
        components={
            name: vectors.raw(name)[0].tolist() for name in COMPONENTS if vectors.has(name)[0]
        },
        stream_key=np.frombuffer(stream_keys.of_photo(photo, working), "<f2").tolist(),
        palette=[
            Swatch(
                "#{:02x}{:02x}{:02x}".format(*BIN_COLOURS[index].astype(int)), float(shares[index])
            )
            for index in np.argsort(-shares)
            if shares[index] >= LEAST_COLOUR_SHARE
        ],
        regions=regions.of_photo(photo),
        block_regions=[
            BlockRegion(group, float((groups == group).mean()), squares(groups == group))
            for group in np.unique(groups).tolist()
        ],
        block_grid=list(blocks.shape[1::-1]),
    )


def decoded_png(photo: Photo, level: int | None, coefficients: int) -> bytes:
    output = io.BytesIO()
    pixels = progressive.reconstruct(_luminance(photo), level, coefficients)
    Image.fromarray(pixels).save(output, "PNG", compress_level=1)
    return output.getvalue()


def psnr_curves(photo: Photo) -> dict[str, list[float | None]]:
    """Per level, for 1 to 64 coefficients; None where the picture is exact."""
    luminance = _luminance(photo)
    levels = {f"J{level}": level for level in range(1, progressive.LEVELS + 1)} | {"IDCT": None}
    return {
        name: [
            round(value, 2) if np.isfinite(value) else None
            for value in progressive.psnr_curve(luminance, level)
        ]
        for name, level in levels.items()
    }


def _luminance(photo: Photo) -> Luminance:
    return read_luminance(files.rendition(photo, "working"))
