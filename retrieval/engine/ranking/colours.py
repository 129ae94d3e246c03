"""Search by picked colours and by a rough sketch."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats, Mask, squared_distances
from retrieval.engine.components import COMPONENTS, layout
from retrieval.engine.components.colour import BIN_COLOURS
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points, Space

Colour = tuple[int, int, int]


def _as_seen(colours: Sequence[Colour] | np.ndarray) -> Floats:
    """Brightness and chroma, scaled as in the layout component."""
    return np.asarray(layout.cell_values(Image.fromarray(np.array([colours], np.uint8)))[0])


class Palette(Cue):
    """Photos with much of every one of the colours."""

    # Bins this much further from a colour than its nearest bin count half.
    SOFTNESS = 0.17
    # A match has this share of each colour, divided by the number of colours.
    LEAST_SHARE = 0.12
    loosely_probed = True

    def __init__(self, colours: Sequence[Colour], space: Space) -> None:
        self.space = space
        distances = squared_distances(_as_seen(BIN_COLOURS), _as_seen(colours))
        self.membership = 0.5 ** ((distances - distances.min(axis=0)) / self.SOFTNESS**2)

    def contributions(self, photos: Points) -> Contributions:
        # A geometric mean, so that a lot of one colour cannot make up for none of another.
        return {"colour": np.exp(np.log(self._shares(photos) + 1e-3).mean(axis=1) / 2)}

    def probe(self) -> Probe:
        return Probe.along(self.space, "colour", self.membership.mean(axis=1))

    def matches(self, photos: Points) -> Mask:
        return np.asarray(self._shares(photos).min(axis=1) >= self.LEAST_SHARE)

    def _shares(self, photos: Points) -> Floats:
        return np.asarray(photos.vectors.raw("colour") @ self.membership * self.membership.shape[1])


class Sketch(Cue):
    """Photos with the painted colours in the painted places; blank cells may hold anything."""

    # The mean squared error per cell at which the score has fallen to 1/e, and a match ends.
    TOLERANCE = 0.12
    loosely_probed = True

    def __init__(self, cells: Sequence[Colour | None], space: Space) -> None:
        self.space = space
        self.painted = np.repeat([cell is not None for cell in cells], 3)
        self.target = _as_seen([cell for cell in cells if cell is not None]).ravel()

    def contributions(self, photos: Points) -> Contributions:
        return {"layout": np.exp(-self._errors(photos) / self.TOLERANCE)}

    def probe(self) -> Probe:
        probe, span = Probe.indifferent(self.space), self.space.recipe.slices["layout"]
        mean, scale = self.space.mean[span][self.painted], self.space.scale[span][self.painted]
        probe.pull[span][self.painted] = (self.target - mean) * scale
        probe.stiffness[list(COMPONENTS).index("layout")] = self.painted.mean()
        return probe

    def matches(self, photos: Points) -> Mask:
        return self._errors(photos) <= self.TOLERANCE

    def _errors(self, photos: Points) -> Floats:
        differences = photos.vectors.raw("layout")[:, self.painted] - self.target
        return np.asarray((differences**2).mean(axis=1) * 3)
