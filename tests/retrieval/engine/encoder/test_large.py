"""The large profile as it is served, against `transformers` and with its own shipped data."""

from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from retrieval.engine import signature
from retrieval.engine.arrays import Ragged
from retrieval.engine.encoder import convert
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.engine.encoder_profiles.large import PROFILE
from retrieval.engine.ranking.memory import InMemory
from retrieval.engine.ranking.words import Words, part_share
from retrieval.engine.recipe import recipe_of
from retrieval.engine.regions.keywords import built_in_confidences
from tests import pictures

REFERENCE = np.load(Path(__file__).with_name("large_vectors.npz"))


def test_it_agrees_with_transformers_and_finds_a_small_thing(tmp_path):
    convert.convert(PROFILE, convert.download(PROFILE.checkpoint), model := tmp_path / "model")
    images, texts = ImageEncoder(model, PROFILE.sizes), TextEncoder(model, PROFILE.sizes)
    photos = (Image.open(Path(skimage.data.data_dir) / name) for name in REFERENCE["photos"])
    pooled = [images(photo.convert("RGB")).pooled for photo in photos]
    assert (pooled * REFERENCE["image_vectors"]).sum(axis=1).mean() >= 0.97
    said = [*map(texts, REFERENCE["texts"].tolist())]
    assert (said * REFERENCE["text_vectors"]).sum(axis=1).mean() >= 0.99

    recipe, rocket = recipe_of(PROFILE), pictures.sample("rocket")
    scenes = [pictures.with_inset(rocket, pictures.sample("cat")), rocket]
    made = [signature.extract(pictures.encoded(each), recipe, images) for each in scenes]
    rows = [(number, each.recipe, each.vectors) for number, each in enumerate(made)]
    collection = InMemory(signature.unpack(recipe, rows))
    collection.packed_parts = {number: each.parts for number, each in enumerate(made)}
    both = collection.points(np.arange(2))
    for word, expected in {"cat": [True, False], "giraffe": [False, False]}.items():
        cue = Words(texts(word), collection, part_share(1))
        cue.study(both)
        assert cue.matches(both).tolist() == expected, word
    regions = Ragged.from_halves([made[1].region_vectors], PROFILE.sizes.region).rows
    assert built_in_confidences(PROFILE, regions)["sky"].max() > 0.5
