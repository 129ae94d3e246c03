"""Remake the region codebook and the built-in region classifier.

    python -m tools.train_regions SCENES PHOTOS...

SCENES is SIFT Flow (Liu, Yuen and Torralba, 2011): images/, masks/ and classes.txt. Every third
photo is held out. PHOTOS are unlabelled folders; where they have subfolders, every second one is
held out. They teach "none of these" and regions beside people and animals, and are
model-labelled. Change the profile's `mark` when the result changes.
"""

import argparse
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from retrieval.engine.arrays import Floats, Ints, unit
from retrieval.engine.components.component import Specimen
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.engine.encoder_profiles.profile import (
    CODEBOOK_FILE,
    REGION_CLASSIFIER_FILE,
    Codebook,
    Profile,
    Sizes,
)
from retrieval.engine.regions import segmentation, tokens
from tools.samples import chosen_profile, converted_model, describe_all, training_paths

KEYWORDS = {
    "sky": ["sky"],
    "building": ["building", "awning", "balcony", "door", "window"],
    "sand/rock": ["sand", "rock", "desert"],
    "grass": ["grass"],
    "water": ["sea", "river"],
}
NONE, UNLABELLED = len(KEYWORDS), len(KEYWORDS) + 1
LEAST_PURITY = 0.6
INDOORS = [
    "a photo taken indoors", "a portrait of a face", "a plate of food", "a document",
    "an object on a plain background", "a drawing", "a close-up of a flower",
]  # fmt: skip
OUTDOORS = [
    "a photo taken outdoors", "sky", "grass", "water", "a building", "sand and rocks",
    "an animal in nature",
]  # fmt: skip
CLEAR_MARGIN = 0.015
CONFIDENT = 0.75


@dataclass(frozen=True)
class Sample:
    pooled: Floats
    regions: segmentation.RegionMap
    region_tokens: Floats
    block_tokens: Floats


def sample(profile: Profile, encoder: ImageEncoder, working_jpeg: bytes) -> Sample:
    specimen = Specimen(working_jpeg, profile, encoder)
    patches = specimen.encoding.patches
    return Sample(
        specimen.encoding.pooled,
        specimen.regions,
        tokens.region_tokens(patches, specimen.regions),
        tokens.block_tokens(patches)[::4].copy(),
    )


def true_classes(scenes: Path, path: Path, photo: Sample) -> Ints:
    """Per region, the class that most of it has, or UNLABELLED if none clearly does."""
    classes = np.full(256, NONE)
    for line in (scenes / "classes.txt").read_text().splitlines():
        number, name = line.split()
        matches = [index for index, names in enumerate(KEYWORDS.values()) if name in names]
        classes[int(number)] = UNLABELLED if name == "unlabelled" else [*matches, NONE][0]
    mask = Image.open(scenes / "masks" / f"{path.stem}.png")
    truth = classes[np.asarray(mask.resize(photo.regions.shape, Image.Resampling.NEAREST))]
    votes = [np.bincount(truth[inside]) for inside in segmentation.region_masks(photo.regions)]
    return np.array(
        [v.argmax() if v.max() > LEAST_PURITY * v.sum() else UNLABELLED for v in votes], int
    )


def fit_codebook(sizes: Sizes, scenes: list[Sample], others: list[Sample]) -> Codebook:
    parts = [np.concatenate([s.region_tokens, s.block_tokens]) for s in scenes * 3 + others]
    values = np.concatenate(parts)
    mean, spread = values.mean(axis=0), values.std(axis=0)
    standard = (values - mean) / spread
    axes = np.linalg.eigh(standard.T @ standard)[1][:, ::-1][:, : sizes.region]
    clusters = KMeans(sizes.words, n_init=1, random_state=0).fit(unit(standard @ axes))
    return Codebook(mean, axes / spread[:, None], unit(clusters.cluster_centers_))


def fit_classifier(
    vectors: Floats, classes: Ints, indoors: Floats, outdoors: Floats
) -> LogisticRegression:
    balance = np.sqrt(len(classes) / (NONE + 1) / np.bincount(classes))
    model = LogisticRegression(C=5, class_weight=dict(enumerate(balance)), max_iter=1000)
    # Without these the model would learn that a dog in the photo means "none of these".
    guesses = model.fit(vectors, classes).predict_proba(outdoors)
    sure = guesses.max(axis=1) > CONFIDENT
    return model.fit(
        np.concatenate([vectors, outdoors[sure], indoors]),
        np.concatenate([classes, guesses[sure].argmax(axis=1), np.full(len(indoors), NONE)]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("photos", type=Path, nargs="+")
    args = parser.parse_args()
    paths = [path for i, path in enumerate(sorted((args.scenes / "images").iterdir())) if i % 3]
    profile = chosen_profile()
    with converted_model(profile) as folder:
        describe = partial(sample, profile, ImageEncoder(folder, profile.sizes))
        text = TextEncoder(folder, profile.sizes)
        scenes = describe_all(describe, paths)
        others = describe_all(describe, training_paths(args.photos))
        inside, outside = (np.array([*map(text, prompts)]) for prompts in (INDOORS, OUTDOORS))

    book = fit_codebook(profile.sizes, scenes, others)

    def vectors(photos: list[Sample]) -> Floats:
        return book.reduce(np.concatenate([photo.region_tokens for photo in photos]))

    def indoorness(photo: Sample) -> float:
        return float((inside @ photo.pooled).max() - (outside @ photo.pooled).max())

    classes = np.concatenate([*map(partial(true_classes, args.scenes), paths, scenes)])
    model = fit_classifier(
        vectors(scenes)[classes != UNLABELLED],
        classes[classes != UNLABELLED],
        indoors=vectors([photo for photo in others if indoorness(photo) > CLEAR_MARGIN]),
        outdoors=vectors([photo for photo in others if indoorness(photo) < -CLEAR_MARGIN]),
    )
    halves = {name: array.astype(np.float16) for name, array in vars(book).items()}
    np.savez_compressed(profile.data / CODEBOOK_FILE, allow_pickle=False, **halves)
    np.savez_compressed(
        profile.data / REGION_CLASSIFIER_FILE,
        keywords=[*KEYWORDS],
        weights=model.coef_.T,
        biases=model.intercept_,
    )


if __name__ == "__main__":
    main()
