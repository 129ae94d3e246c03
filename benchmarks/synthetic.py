"""Any number of signatures that cluster as real ones do."""

from collections.abc import Iterator

import numpy as np

from retrieval.engine.arrays import Floats, Ints, unit
from retrieval.engine.components import COMPONENTS
from retrieval.engine.parts import Parts
from retrieval.engine.signature import Vectors
from retrieval.engine.space import Space, comparable

NEIGHBOURS = 30
STRAY_PARTS = 2
CHUNK = 10_000


def mixed(real: Vectors, count: int, seed: int = 0) -> Iterator[tuple[Ints, Floats]]:
    """Chunks of (row of the main real photo, raw vectors).

    Each is a real photo blended with two of its neighbours, then moved by the differences between
    three other pairs of neighbours. So noise has the directions in which like photos differ.
    """
    random = np.random.default_rng(seed)
    values = np.concatenate([comparable(real, name) for name in COMPONENTS], axis=1)
    meaning = Space.fit(real).place(real).values[:, real.recipe.slices["semantic"]]
    near = np.argsort(-meaning @ meaning.T, axis=1)[:, 1 : NEIGHBOURS + 1]
    for start in range(0, count, CHUNK):
        size = min(CHUNK, count - start)
        main, *others = random.integers(len(real), size=(4, size))
        picks = random.integers(near.shape[1], size=(5, size))
        shares = random.dirichlet([4, 1, 1], size).astype(np.float32).T[..., None]
        blend = shares[0] * values[main]
        for share, pick in zip(shares[1:], picks, strict=False):
            blend += share * values[near[main, pick]]
        for other, pick in zip(others, picks[2:], strict=True):
            blend += 0.2 * (values[other] - values[near[other, pick]])
        for name, component in COMPONENTS.items():
            if component.rooted:
                blend[:, real.recipe.slices[name]] **= 2
        blend[:, real.recipe.slices["semantic"]] = unit(blend[:, real.recipe.slices["semantic"]])
        yield main, blend.astype(np.float16)


def mixed_parts(real: Parts, mains: Ints, random: np.random.Generator) -> Iterator[bytes]:
    """Each has its main real photo's parts at its own strengths, and a few of any other photo's."""
    records = real.records()
    for main in mains:
        own = records[main].copy()
        stray = random.integers(len(own), size=STRAY_PARTS)
        own[stray] = records[random.integers(len(records)), stray]
        own["step"] *= random.normal(1, 0.05, own["step"].shape)
        yield own.tobytes()
