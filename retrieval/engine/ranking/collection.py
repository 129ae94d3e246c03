"""What ranking needs of the photos in scope."""

from typing import Protocol

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import Parts
from retrieval.engine.space import Points, Space


class Collection(Protocol):
    space: Space
    sample: Points  # in a fixed, shuffled order

    def points(self, ids: Ints) -> Points:
        """In the order given, less any that have since been deleted."""

    def parts(self, ids: Ints) -> Parts:
        """One entry for each, even if it has none."""

    def things(self, ids: Ints) -> Floats:
        """Those parts' `things`, which are costly enough to remember."""

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        """About the `count` best allowed ids, best first."""

    def around(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        """Likewise, but unchecked and in no order, for a caller that scores them all anyway."""
