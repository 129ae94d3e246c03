"""Remake the statistics of parts: python -m tools.measure_parts FOLDER...

Change the profile's `mark` when the typical part changes.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from retrieval.engine.components.component import Specimen
from retrieval.engine.encoder.runtime import Encoding, ImageEncoder
from retrieval.engine.encoder_profiles.profile import PART_FILE, Profile
from tools.samples import chosen_profile, converted_model, describe_all, training_paths


def encode(profile: Profile, encoder: ImageEncoder, working_jpeg: bytes) -> Encoding:
    return Specimen(working_jpeg, profile, encoder).encoding


def main() -> None:
    paths = [*training_paths(map(Path, sys.argv[1:]))][::8]
    profile = chosen_profile()
    with converted_model(profile) as model:
        encoder = ImageEncoder(model, profile.sizes)
        encodings = describe_all(partial(encode, profile, encoder), paths)
    parts = np.array([each.parts for each in encodings])
    np.savez_compressed(profile.data / PART_FILE, mean=parts.mean((0, 1)), spread=parts.std((0, 1)))


if __name__ == "__main__":
    main()
