"""Remake the activation peaks that int8 conversion smooths by: python -m tools.calibrate_encoder

The photos are scikit-image's samples. Change the profile's `mark` when the result changes.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder import convert
from retrieval.engine.encoder.graph import Graph
from retrieval.engine.encoder.runtime import TextEncoder, open_session, patch_rows
from retrieval.engine.encoder.towers import image_tower, text_tower
from retrieval.engine.encoder.transformer import Transformer
from retrieval.engine.encoder_profiles.profile import PEAKS_FILE, Profile
from tools.samples import chosen_profile, converted_model

# None of these is among the tests' reference inputs.
PHOTOS = (
    "motorcycle_left.png", "hubble_deep_field.jpg", "retina.jpg", "ihc.png", "brick.png",
    "grass.png", "gravel.png", "coins.png", "page.png", "clock_motion.png", "logo.png",
    "horse.png", "color.png", "moon.png", "camera.png",
)  # fmt: skip
TEXTS = (
    "dog", "sunset", "receipt", "snow", "birthday cake", "red car", "people", "2019",
    "a photo of a bicycle leaning on a wall", "children playing football in a park",
    "An old woman in a blue coat waits at a bus stop while it rains .",
    "two men carry a long wooden ladder across a busy street, past a market stall with oranges, "
    "lemons and melons, as a small white dog watches them from the steps of a church",
    "screenshot of a chat", "black and white portrait", "mountains at night, with stars",
    "Hund im Schnee", "un bateau sur la mer", "niños en la playa", "закат над рекой",
    "桜の花", "城市的夜景", "قطة على السرير", "पहाड़ और नदी", "IMG_2041.jpg",
)  # fmt: skip


def photo_views() -> Iterator[Image.Image]:
    for name in PHOTOS:
        photo = Image.open(Path(skimage.data.data_dir) / name).convert("RGB")
        yield photo
        yield photo.crop((0, 0, photo.width * 2 // 3, photo.height * 2 // 3))


def input_peaks(
    profile: Profile, tower: convert.Tower, inputs: Iterable[Floats]
) -> dict[str, Floats]:
    graph = Graph()
    weights = convert.read_weights(convert.download(profile.checkpoint))
    net = Transformer(graph, profile.sizes, weights, peaks=None)
    tower(net)
    probes = {
        name: graph.op("ReduceMax", graph.op("Abs", value), [0], keepdims=0)
        for name, value in net.linear_inputs.items()
    }
    session = open_session(graph.finish(probes).SerializeToString(), threads=0)
    runs = [session.run(None, {"input": rows}) for rows in inputs]
    return {
        name: np.max(peaks, axis=0).astype(np.float16)
        for name, *peaks in zip(probes, *runs, strict=True)
    }


def main() -> None:
    profile = chosen_profile()
    with converted_model(profile, quantised=False) as folder:
        texts = [*map(TextEncoder(folder, profile.sizes).token_rows, TEXTS)]
    photos = (patch_rows(view, profile.sizes) for view in photo_views())
    peaks = input_peaks(profile, image_tower, photos) | input_peaks(profile, text_tower, texts)
    profile.data.mkdir(exist_ok=True)
    np.savez_compressed(profile.data / PEAKS_FILE, allow_pickle=False, **peaks)


if __name__ == "__main__":
    main()
