import io
from collections import Counter

import pytest
from PIL import Image

from retrieval.analysis import applying
from retrieval.analysis.stage import Stage
from retrieval.analysis.stages import STAGES


@pytest.fixture
def width():
    """A slow stage that is not listed yet. Its result tells which version made it."""

    class Width(Stage[bytes]):
        name, label = "width", "Widths"

        def compute(self, dossier):
            return b"%d by %d" % (Image.open(io.BytesIO(dossier.working)).width, self.version)

    usual = list(STAGES)
    yield Width
    STAGES[:] = usual


@pytest.fixture
def computed(monkeypatch):
    """How many photos each stage has been run on."""
    counts, usual = Counter(), applying.compute

    def counting(stage, dossiers):
        counts.update(stage.name for _ in dossiers)
        usual(stage, dossiers)

    monkeypatch.setattr(applying, "compute", counting)
    return counts
