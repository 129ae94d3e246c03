"""Search by words, and away from words, through the text tower."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.space import Points, Space, typical_space


class Words(Cue):
    components = ("semantic",)
    # A photo shows the thing somewhere if it has this share of the strongest trace of it.
    SHARE_OF_STRONGEST = 0.4

    def __init__(self, text: Floats, space: Space) -> None:
        self.text = text
        self.space = space
        self.thresholds = space.profile.thresholds
        typical = self.thresholds.words_typical_share * space.profile.typical["text"]
        self.direction = (text - typical) / self.thresholds.words_range
        self.best = 0.0
        self.least_trace = self.thresholds.words_trace

    def study(self, candidates: Points) -> None:
        self.best = self.cosines(candidates).max(initial=0)
        strongest = self.traces(candidates).max(initial=0)
        self.least_trace = max(self.thresholds.words_trace, self.SHARE_OF_STRONGEST * strongest)

    def contributions(self, photos: Points) -> Contributions:
        usual = self.space.mean_of("semantic") @ self.direction
        scores = photos.vectors.semantic @ self.direction - usual
        return {"semantic": scores * photos.vectors.has("semantic")}

    def probe(self) -> Probe:
        return Probe.along(self.space, "semantic", self.direction)

    def matches(self, photos: Points) -> Mask:
        least = max(self.thresholds.words_least, self.best - self.thresholds.words_behind_best)
        return (self.cosines(photos) >= least) & (self.best >= self.thresholds.words_least_best)

    def admits(self, photos: Points) -> Mask:
        return (self.traces(photos) >= self.least_trace) | self.matches(photos)

    def cosines(self, photos: Points) -> Floats:
        return np.asarray(photos.vectors.semantic @ self.text)

    def traces(self, photos: Points) -> Floats:
        """Against typical photos and not the scope, in which every photo may show the thing."""
        usual = typical_space(self.space.recipe).mean_of("semantic") @ self.direction
        scores = photos.vectors.semantic @ self.direction - usual
        return np.asarray(scores * photos.vectors.has("semantic"))


class Mention(Enum):
    RARE = auto()  # Its gain is earned whatever the photo looks like.
    # Theirs is earned in full only with the other words, in the text or in the look.
    DESCRIBING = auto()
    BY_THE_WAY = auto()  # on a sign, say


@dataclass(frozen=True)
class Gain:
    """What some photos earn by having one word in their text."""

    photos: Ints
    amount: float
    mention: Mention = Mention.DESCRIBING


class Mentioned(Cue):
    """The look of some words, and what photos gain by having them in their text."""

    components = Words.components
    # The share of a gain that is left to a photo which has no trace of the look.
    LEAST_SHARE = 0.2
    # From this score on, a photo clearly has the look.
    CLEAR = 0.5
    REPLACED = 0.9

    def __init__(self, look: Words, gains: Sequence[Gain], complete: Mask) -> None:
        """A photo is `complete` if its text has all the words."""
        self.look = look
        self.gains = gains
        self.complete = complete
        self.lifts_matches = bool(complete.any())
        self.favoured = np.zeros_like(complete)
        self.favoured[np.concatenate([gain.photos for gain in gains])] = True

    def study(self, candidates: Points) -> None:
        self.look.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        look, complete = self.look.contributions(photos), self.complete[photos.ids]
        shown = self.look.traces(photos) / self.CLEAR
        share = np.maximum(shown, complete).clip(self.LEAST_SHARE, 1)
        # The model reads large letters itself, and a sign must not earn twice by them. Its gain
        # therefore mostly takes the place of a weaker look.
        unread = (1 - self.REPLACED * complete * look["semantic"] / self.CLEAR).clip(0)
        rare, describing, by_the_way = (self._gained(photos, each) for each in Mention)
        return {**look, "text": rare + share * (describing + unread * by_the_way)}

    def probe(self) -> Probe:
        return self.look.probe()

    def matches(self, photos: Points) -> Mask:
        """Where the text has a rare word, the look need only have a trace of them all."""
        partly = (self._gained(photos, Mention.RARE) >= 1) & self.look.admits(photos)
        return np.asarray(self.look.matches(photos) | self.complete[photos.ids] | partly)

    def admits(self, photos: Points) -> Mask:
        return np.asarray(self.look.admits(photos) | self.complete[photos.ids])

    def _gained(self, photos: Points, mention: Mention) -> Floats:
        own = (gain for gain in self.gains if gain.mention == mention)
        amounts = (gain.amount * np.isin(photos.ids, gain.photos) for gain in own)
        return np.asarray(sum(amounts, np.zeros(len(photos))))


class CounterWords(Cue):
    """Lowers photos that the words describe; being their opposite earns nothing."""

    attracts = False
    is_condition = True
    components = Words.components
    STRENGTH = 1.0

    def __init__(self, text: Floats, space: Space) -> None:
        self.words = Words(text, space)

    def study(self, candidates: Points) -> None:
        self.words.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        return {"semantic": -self.STRENGTH * self.words.contributions(photos)["semantic"].clip(0)}

    def probe(self) -> Probe:
        return self.words.probe() * (-self.STRENGTH / 2)

    def matches(self, photos: Points) -> Mask:
        return ~self.words.admits(photos)
