"""Which kinds of part a photo contains, however small a share of it they are."""

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.components.component import Component, Specimen
from retrieval.engine.encoder import spec
from retrieval.engine.regions.tokens import WORDS, block_tokens, codebook


def word_strengths(parts: Floats) -> Floats:
    """Per word of the codebook, the squared cosine of the part most like it."""
    return np.asarray((parts @ codebook().words.T).max(axis=0, initial=0) ** 2)


def extract(specimen: Specimen) -> Floats:
    blocks = codebook().reduce(block_tokens(specimen.encoding.patches))
    return word_strengths(np.concatenate([specimen.region_vectors, blocks]))


COMPONENT = Component(
    name="regions",
    label="Regions",
    description="The kinds of part it contains, large or small",
    size=WORDS,
    extract=extract,
    weight=0.1,
    version=spec.VERSION,
    learnt=True,
)
