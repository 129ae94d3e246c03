"""Everything in view, by area: the mean patch token. It notices what is not the subject."""

from retrieval.engine.components.component import Component

COMPONENT = Component(
    name="scene",
    label="Scene",
    description="Everything in view, background included",
    size=lambda sizes: sizes.width,
    extract=lambda specimen: specimen.encoding.patches.mean(axis=(0, 1)),
    weight=0.18,
    learnt=True,
    standardised=True,
)
