"""Everything in view, by area: the mean patch token. It notices what is not the subject."""

from retrieval.engine.components.component import Component
from retrieval.engine.encoder import spec

COMPONENT = Component(
    name="scene",
    label="Scene",
    description="Everything in view, background included",
    size=spec.WIDTH,
    extract=lambda specimen: specimen.encoding.patches.mean(axis=(0, 1)),
    weight=0.18,
    version=spec.VERSION,
    learnt=True,
    standardised=True,
)
