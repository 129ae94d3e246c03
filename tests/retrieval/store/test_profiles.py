"""Nothing but a profile knows the model's sizes: a made-up, tiny one runs the whole site."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings as site_settings
from django.core.management import CommandError
from safetensors import safe_open
from safetensors.numpy import save_file

from cbirsite import prerequisites
from retrieval.analysis import steps
from retrieval.engine.encoder import convert
from retrieval.engine.encoder.files import TOKENIZER_FILE
from retrieval.engine.encoder_profiles import PROFILES, profile
from retrieval.engine.encoder_profiles.base import PROFILE as BASE
from retrieval.engine.recipe import recipe_of
from retrieval.models import Classifier, Signature
from retrieval.store import encoders
from tests import pictures
from tests.people import work
from tests.retrieval.curation.labelling import label

SIZES = profile.Sizes(
    width=24, heads=2, layers=2, image_side=64, patch_side=8, text_length=16, region=12, words=20
)
# Each of the base checkpoint's dimensions, and what it becomes.
SHRUNK = {768: 24, 3072: 96, 2304: 72, 16: 8, 196: 64, 64: 16}


@pytest.fixture
def tiny(model, tmp_path, monkeypatch):
    random, source = (
        np.random.default_rng(0),
        site_settings.MODEL_DIR or convert.download(BASE.checkpoint),
    )
    with safe_open(source / convert.WEIGHTS_FILE, "np") as real:
        names = [
            name for name in list(real.keys()) if not re.search(r"layers\.([2-9]|1\d)\.", name)
        ]
        shapes = {
            name: [SHRUNK.get(n, n) for n in real.get_slice(name).get_shape()] for name in names
        }
    weights = {
        name: random.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()
    }
    save_file(weights, tmp_path / convert.WEIGHTS_FILE)
    shutil.copy(source / TOKENIZER_FILE, tmp_path)

    peaks = {name: np.ones(SHRUNK[len(each)]) for name, each in BASE.activation_peaks().items()}
    codebook = {
        "mean": np.zeros(24),
        "projection": random.normal(size=(24, 12)),
        "words": random.normal(size=(20, 12)),
    }
    classifier = {"keywords": ["moon"], "weights": np.zeros((12, 2)), "biases": [9, 0]}
    np.savez(tmp_path / profile.PEAKS_FILE, **peaks)
    np.savez(tmp_path / profile.CODEBOOK_FILE, **codebook)
    np.savez(tmp_path / profile.REGION_CLASSIFIER_FILE, **classifier)
    np.savez(tmp_path / profile.TYPICAL_FILE, semantic=[np.zeros(24), np.ones(24) / 24])
    np.savez(tmp_path / profile.PART_FILE, mean=np.zeros(24), spread=np.ones(24))
    texts = random.normal(0, 0.2, (2, 9, 24))
    np.savez(tmp_path / profile.TEXTS_FILE, things=texts[0], sentences=texts[1])
    made = replace(BASE, name="tiny", mark="t", sizes=SIZES, merges=(0, 8), data=tmp_path)
    monkeypatch.setitem(PROFILES, "tiny", made)
    return made


def test_a_library_moves_to_another_profile_and_back(curator, tiny, settings, tmp_path):
    album = curator.album(pictures.views(["cat", "coffee", "rocket"], 3))
    label(curator, album, 2)
    work()
    saved = f"searches/{curator.search(text='a cat', limit=2)['id']}/"
    before = curator.post(f"{saved}feedback/", relevant=[album["cat-0"]])
    usual = settings.CACHE_DIR, settings.MODEL_DIR

    settings.MODEL, settings.CACHE_DIR, settings.MODEL_DIR = "tiny", tmp_path / "cache", tmp_path
    encoders.fetch()
    steps.schedule()
    # The other model's vectors count for nothing, and the classical components serve.
    meanwhile = curator.search(examples=[album["cat-0"]], limit=2)
    assert (album.subjects(meanwhile), meanwhile["weights"]["semantic"]) == (["cat"] * 2, 0)
    work()
    components = curator.get(f"photos/{album['cat-0']}/signature/")["components"]
    assert [len(components[name]) for name in ("semantic", "scene", "regions")] == [24, 24, 20]
    assert Classifier.objects.get(active=True).recipe == recipe_of(tiny).text
    # Parts follow the model too: 16 of 24 four-bit numbers, each with its step.
    assert {len(each.parts) for each in Signature.objects.all()} == {16 * (12 + 2)}
    assert len(curator.search(regions=["moon"])["results"]) == 9
    assert curator.search(similar_region={"photo": album["cat-0"], "region": 1})["results"]
    assert curator.get(saved)["relevant"] == before["relevant"]

    settings.MODEL, (settings.CACHE_DIR, settings.MODEL_DIR) = "base", usual
    work()
    assert curator.get(saved) == before
    assert album.subjects(curator.search(category="k1")) == ["cat"] * 3


def test_profiles_with_one_mark_make_the_same_vectors():
    made = {
        (each.mark, each.checkpoint.revision, each.merges, each.data) for each in PROFILES.values()
    }
    assert len(made) == len({mark for mark, *_ in made})


def test_an_unknown_model_is_refused_with_the_known_ones(settings):
    settings.MODEL = "huge"
    with pytest.raises(CommandError, match=r"“huge”\. It can be: base"):
        prerequisites.check()
