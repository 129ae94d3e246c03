"""What a photo shows: SigLIP 2's pooled vector, which text can be compared with."""

from retrieval.engine.components.component import Component

COMPONENT = Component(
    name="semantic",
    label="Meaning",
    description="What the photo shows",
    size=lambda sizes: sizes.width,
    extract=lambda specimen: specimen.encoding.pooled,
    weight=0.6,
    learnt=True,
)
