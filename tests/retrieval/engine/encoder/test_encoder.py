"""Against vectors that `transformers` made: tools/reference_vectors.py."""

import hashlib
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import skimage.data
from django.conf import settings
from PIL import Image

from retrieval.engine.arrays import unit
from retrieval.engine.encoder import convert, towers
from retrieval.engine.encoder.files import IMAGE_FILE
from retrieval.engine.encoder.runtime import (
    ImageEncoder,
    TextEncoder,
    is_better,
    open_session,
    patch_rows,
)
from retrieval.engine.encoder_profiles.base import PROFILE

REFERENCE = np.load(Path(__file__).with_name("base_vectors.npz"))
PHOTOS = [
    Image.open(Path(skimage.data.data_dir) / name).convert("RGB") for name in REFERENCE["photos"]
]
PATCH_ROWS = [patch_rows(photo, PROFILE.sizes) for photo in PHOTOS]


@pytest.fixture(scope="module")
def checkpoint():
    return settings.MODEL_DIR or convert.download(PROFILE.checkpoint)


def run(tower, checkpoint, quantised, inputs):
    session = open_session(convert.build(tower, PROFILE, checkpoint, quantised), threads=0)
    return [session.run(None, {"input": rows}) for rows in inputs]


def cosines(outputs, name):
    return (unit(np.array([each[0][0] for each in outputs])) * REFERENCE[name]).sum(axis=1)


def test_the_fp32_image_tower_matches_transformers_in_vector_and_patches(checkpoint):
    outputs = run(towers.image_tower, checkpoint, False, PATCH_ROWS)
    assert cosines(outputs, "image_vectors").min() >= 0.9999
    first_row = np.array([patches[: PROFILE.sizes.grid_side] for _, patches, _ in outputs])
    assert (unit(first_row) * unit(REFERENCE["first_patch_row"].astype(float))).sum(
        axis=2
    ).min() >= 0.9999


def test_the_fp32_text_tower_matches_transformers(checkpoint, model):
    rows = map(TextEncoder(model, PROFILE.sizes).token_rows, REFERENCE["texts"].tolist())
    assert cosines(run(towers.text_tower, checkpoint, False, rows), "text_vectors").min() >= 0.9999


def test_the_int8_image_tower_stays_close_without_merging(checkpoint):
    assert (
        cosines(run(towers.image_tower, checkpoint, True, PATCH_ROWS), "image_vectors").mean()
        >= 0.99
    )


def test_the_int8_text_tower_stays_close(model):
    vectors = np.array([*map(TextEncoder(model, PROFILE.sizes), REFERENCE["texts"].tolist())])
    assert (vectors * REFERENCE["text_vectors"]).sum(axis=1).mean() >= 0.99


def test_merging_keeps_the_meaning_and_gives_every_patch_a_token(model):
    encodings = [*map(ImageEncoder(model, PROFILE.sizes), PHOTOS)]
    assert (np.array([each.pooled for each in encodings]) * REFERENCE["image_vectors"]).sum(
        axis=1
    ).mean() >= 0.97
    for each in encodings:
        assert each.patches.shape == (14, 14, 768)
        assert len(
            np.unique(each.patches.reshape(PROFILE.sizes.patches, -1), axis=0)
        ) == PROFILE.sizes.patches - sum(PROFILE.merges)


def test_a_photos_vector_does_not_depend_on_what_runs_beside_it(model):
    encoder = ImageEncoder(model, PROFILE.sizes)
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(encoder, PHOTOS[:3]))
    assert all(
        np.array_equal(encoder(photo).pooled, each.pooled)
        for photo, each in zip(PHOTOS, together, strict=False)
    )


def test_conversion_gives_the_same_bytes_again(checkpoint, model):
    again = convert.build(
        partial(towers.image_tower, merges=PROFILE.merges), PROFILE, checkpoint, quantised=True
    )
    assert (
        hashlib.sha256(again).digest() == hashlib.sha256((model / IMAGE_FILE).read_bytes()).digest()
    )


@pytest.mark.parametrize(
    ("vector", "seconds", "better"), [([1, 0], 1, True), ([1, 0], 3, False), ([1, 0.2], 1, False)]
)
def test_another_device_is_used_only_if_it_agrees_and_is_faster(
    monkeypatch, vector, seconds, better
):
    def device(vector):
        return SimpleNamespace(run=lambda *_: [np.array([vector], np.float32)])

    times = iter([[seconds], [2]])
    monkeypatch.setattr(timeit, "repeat", lambda *_, **__: next(times))
    assert is_better(device(vector), device([1, 0]), np.zeros(1)) is better
