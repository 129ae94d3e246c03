"""Photos to measure with: the given folders, or else views of scikit-image's samples."""

import io
import random
from collections.abc import Sequence
from pathlib import Path

import skimage.data
from PIL import Image

SAMPLES = (
    "astronaut.png",
    "chelsea.png",
    "coffee.png",
    "rocket.jpg",
    "motorcycle_left.png",
    "ihc.png",
    "hubble_deep_field.jpg",
)


def found_in(folders: Sequence[Path]) -> dict[str, bytes]:
    """By path below the folder's parent, whose last folder is the photo's class."""
    return {
        f"{number}/{path.relative_to(folder)}": path.read_bytes()
        for number, folder in enumerate(folders)
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in {".jpg", ".jpeg"}
    }


def generated(count: int, size: tuple[int, int]) -> dict[str, bytes]:
    chance, photos = random.Random(0), {}
    samples = [Image.open(Path(skimage.data.data_dir) / name).convert("RGB") for name in SAMPLES]
    for number in range(count):
        sample = chance.choice(samples)
        left, top = chance.uniform(0, 0.5) * sample.width, chance.uniform(0, 0.5) * sample.height
        box = (
            left,
            top,
            left + chance.uniform(0.2, 0.5) * sample.width,
            top + chance.uniform(0.2, 0.5) * sample.height,
        )
        # Grain, or an enlarged sample would compress, and decode, far better than a real photo.
        view = Image.blend(
            sample.resize(size, box=box), Image.effect_noise(size, 40).convert("RGB"), 0.1
        )
        view.save(output := io.BytesIO(), "JPEG", quality=92)
        photos[f"{number}.jpg"] = output.getvalue()
    return photos


def distinct(photos: dict[str, bytes], count: int, mark: str = "") -> dict[str, bytes]:
    """Bytes after a JPEG's end change its hash and nothing else."""
    chosen = random.Random(0).sample(list(photos.values()), min(count, len(photos)))
    return {
        f"{number}.jpg": chosen[number % len(chosen)] + f"{mark}{number}".encode()
        for number in range(count)
    }
