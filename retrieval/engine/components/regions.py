"""Which kinds of part a photo contains, however small a share of it they are."""

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.components.component import Component, Specimen
from retrieval.engine.regions.tokens import block_tokens


def extract(specimen: Specimen) -> Floats:
    codebook = specimen.profile.codebook
    blocks = codebook.reduce(block_tokens(specimen.encoding.patches))
    return codebook.strengths(np.concatenate([specimen.region_vectors, blocks]))


COMPONENT = Component(
    name="regions",
    label="Regions",
    description="The kinds of part it contains, large or small",
    size=lambda sizes: sizes.words,
    extract=extract,
    weight=0.1,
    learnt=True,
)
