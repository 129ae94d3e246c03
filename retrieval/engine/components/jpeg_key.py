"""The thesis's Feature 1, read from the working JPEG.

A file's own stream would also measure the camera's resolution and quality setting, and other
formats have none.
"""

from retrieval.engine.components.component import Component

COMPONENT = Component(
    name="jpeg",
    label="JPEG detail",
    description="How much fine and coarse detail JPEG has to code",
    size=64,
    extract=lambda specimen: specimen.categories.mean(axis=0),
    weight=0.02,
    rooted=True,
)
