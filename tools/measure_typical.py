"""Remake the moments of typical photos: python -m tools.measure_typical FOLDER..."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from retrieval.engine import signature
from retrieval.engine.components import COMPONENTS
from retrieval.engine.encoder.runtime import ImageEncoder
from retrieval.engine.encoder_profiles.profile import TYPICAL_FILE
from retrieval.engine.recipe import recipe_of
from retrieval.engine.space import comparable
from tools.samples import chosen_profile, converted_model, describe_all, training_paths


def main() -> None:
    paths = [*training_paths(map(Path, sys.argv[1:]))][::3]
    profile = chosen_profile()
    recipe = recipe_of(profile)
    with converted_model(profile) as model:
        signatures = describe_all(
            partial(signature.extract, recipe=recipe, encoder=ImageEncoder(model, profile.sizes)),
            paths,
        )
    vectors = signature.unpack(recipe, [(0, each.recipe, each.vectors) for each in signatures])
    parts = {name: comparable(vectors, name) for name in COMPONENTS}
    by_component = {name: [part.mean(axis=0), part.var(axis=0)] for name, part in parts.items()}
    np.savez_compressed(profile.data / TYPICAL_FILE, allow_pickle=False, **by_component)


if __name__ == "__main__":
    main()
