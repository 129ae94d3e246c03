from dataclasses import dataclass
from typing import Protocol

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.space import Space


@dataclass(frozen=True)
class Found:
    ids: Ints
    scores: Floats | None  # estimates, highest first; None if the ids are in no order
    missing: Ints  # allowed photos that the index could not consider


class Index(Protocol):
    """It may lag behind the database, or be gone, and can always be made again from it."""

    def search(self, probe: Probe, space: Space, allowed: Mask, count: int) -> Found:
        """At least the `count` best, and more if they come cheaply."""

    def sync(self) -> None:
        """Catch up, mend or build, as needed. Returns at once if another process is at it."""

    def clear(self) -> None: ...

    def size(self) -> int:
        """How many photos it holds."""
