"""Remake the moments of typical photos and texts: python -m tools.measure_typical FOLDER..."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from retrieval.engine import signature, typical
from retrieval.engine.components import SLICES
from retrieval.engine.encoder.runtime import ImageEncoder, TextEncoder
from retrieval.engine.space import comparable
from tools.calibrate_encoder import TEXTS
from tools.samples import converted_model, describe_all, training_paths


def main() -> None:
    paths = [*training_paths(map(Path, sys.argv[1:]))][::3]
    with converted_model() as model:
        signatures = describe_all(partial(signature.extract, encoder=ImageEncoder(model)), paths)
        text = np.mean([*map(TextEncoder(model), TEXTS)], axis=0)
    vectors = signature.unpack([(0, each.layout, each.vectors) for each in signatures])
    parts = {name: comparable(vectors, name) for name in SLICES}
    by_component = {name: [part.mean(axis=0), part.var(axis=0)] for name, part in parts.items()}
    np.savez_compressed(typical.PATH, allow_pickle=False, text=text, **by_component)


if __name__ == "__main__":
    main()
