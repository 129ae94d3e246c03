"""What a photo shows: SigLIP 2's pooled vector, which text can be compared with."""

from retrieval.engine.components.component import Component
from retrieval.engine.encoder import spec

COMPONENT = Component(
    name="semantic",
    label="Meaning",
    description="What the photo shows",
    size=spec.WIDTH,
    extract=lambda specimen: specimen.encoding.pooled,
    weight=0.6,
    version=spec.VERSION,
    learnt=True,
)
