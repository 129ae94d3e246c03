"""All that the ranker needs to know of one search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from retrieval.engine.arrays import Mask
from retrieval.engine.parts import Box
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.space import Points


@dataclass(frozen=True)
class Band:
    """Photos that come before, or after, all others whatever their score."""

    name: str
    members: Mask  # by photo id
    bonus: float


@dataclass(frozen=True)
class Plan:
    cues: Sequence[Cue]
    pins: Pins
    examples: Points
    allowed: Mask  # by photo id: in scope, and in every clause's mask
    thumbs: Mapping[int, bool] = field(default_factory=dict)  # oldest first
    boxes: Mapping[int, Box] = field(default_factory=dict)  # of the thumbs that are for a part
    bands: Sequence[Band] = ()
    strategy: str = "default"


@dataclass(frozen=True)
class Feedback:
    """What a strategy learns from: the thumbs, and how the search stood before them."""

    prior: Cue
    pins: Pins
    examples: Points
    thumbed: Points  # oldest first
    relevant: Mask  # per thumbed photo
    boxes: Mapping[int, Box]
    background: Points  # a sample of the other photos in scope
    collection: Collection
