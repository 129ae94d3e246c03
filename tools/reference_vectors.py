"""Remake the vectors that the encoder is tested against: python -m tools.reference_vectors

Needs torch, transformers and scikit-image, in an environment of its own.
"""

import os
from pathlib import Path

import numpy as np
import skimage.data
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

from retrieval.engine.encoder_profiles import PROFILES

PROFILE = PROFILES[os.environ.get("CBIR_MODEL") or "base"]
TARGET = Path(__file__).parents[1] / f"tests/retrieval/engine/encoder/{PROFILE.name}_vectors.npz"
PHOTOS = ["astronaut.png", "coffee.png", "chelsea.png", "rocket.jpg", "text.png", "cell.png"]
TEXTS = [
    "cat",
    "A cup of coffee on a wooden table.",
    "an astronaut in an orange suit,  smiling",
    "Eine Rakete auf der Startrampe",
    "海辺の夕日",
    "кошка с зелёными глазами 🐈",  # noqa: RUF001
    "a long walk by the river, " * 20,
]


def main() -> None:
    source, sizes = PROFILE.checkpoint, PROFILE.sizes
    model = AutoModel.from_pretrained(source.repository, revision=source.revision).eval()
    processor = AutoProcessor.from_pretrained(source.repository, revision=source.revision)
    inputs = processor(
        images=[Image.open(Path(skimage.data.data_dir) / name).convert("RGB") for name in PHOTOS],
        text=[text.lower() for text in TEXTS],
        padding="max_length",
        truncation=True,
        max_length=sizes.text_length,
        return_tensors="pt",
    )
    with torch.no_grad():
        outputs = model(**inputs)
    np.savez_compressed(
        TARGET,
        photos=PHOTOS,
        texts=TEXTS,
        image_vectors=outputs.image_embeds.numpy(),
        text_vectors=outputs.text_embeds.numpy(),
        first_patch_row=outputs.vision_model_output.last_hidden_state[:, : sizes.grid_side]
        .numpy()
        .astype(np.float16),
    )


if __name__ == "__main__":
    main()
