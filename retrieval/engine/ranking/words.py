"""Search by words, and away from words, through the text tower."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.best_part import PART, BestPart, usual_photos
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.ranking.cue import Contributions, Cue, total
from retrieval.engine.space import Points, typical_space

# Some photos are a little like every text. Taking this share of the typical text lowers them.
TYPICAL_SHARE = 0.4


class Words(Cue):
    components = ("semantic",)
    # A photo shows the thing somewhere if it has this share of the strongest trace of it.
    SHARE_OF_STRONGEST = 0.4

    def __init__(self, text: Floats, collection: Collection, part_share: float = 0) -> None:
        profile = collection.space.profile
        self.thresholds = limits = profile.thresholds
        direction = (text - TYPICAL_SHARE * profile.texts.typical) / limits.words_range
        self.best_part = BestPart(direction, collection, part_share, limits.words_part_lift)
        typical_photo = typical_space(collection.space.recipe).mean_of("semantic")
        self.typical = typical_photo @ direction + part_share * limits.words_part_lift
        self.best = 0.0
        self.least_trace = limits.words_trace

    def study(self, candidates: Points) -> None:
        self.best = self.best_part.at_best(candidates).max(initial=0)
        strongest = self.traces(candidates).max(initial=0)
        self.least_trace = max(self.thresholds.words_trace, self.SHARE_OF_STRONGEST * strongest)

    def contributions(self, photos: Points) -> Contributions:
        """A meadow's flowers match one part better than a close-up does, and must follow it."""
        look, best_part = dict(self.best_part.contributions(photos)), self.best_part
        beyond = photos.vectors.semantic @ best_part.direction - self.thresholds.words_subject
        look["semantic"] = look["semantic"] + best_part.share * beyond.clip(0)
        return look

    def probe(self) -> Probe:
        return self.best_part.probe()

    def matches(self, photos: Points) -> Mask:
        limits = self.thresholds
        least = max(limits.words_least, self.best - limits.words_behind_best)
        return (self.best_part.at_best(photos) >= least) & (self.best >= limits.words_least_best)

    def admits(self, photos: Points) -> Mask:
        return (self.traces(photos) >= self.least_trace) | self.matches(photos)

    def traces(self, photos: Points) -> Floats:
        """Against typical photos and not the scope, in which every photo may show the thing."""
        scores = self.best_part.scores(photos) - self.typical
        return np.asarray(scores * photos.vectors.has("semantic"))


class ManyWords(Words):
    """Some photos suit a great many sentences, and lose by that (Bogolin et al., CVPR 2022)."""

    STRENGTH = 0.2
    SOFTNESS = 0.01  # in cosines

    def __init__(self, text: Floats, collection: Collection, part_share: float) -> None:
        super().__init__(text, collection, part_share)
        self.sentences = collection.space.profile.texts.sentences
        usual = self._suiting(usual_photos(collection))
        self.usual = usual.sum() / max(len(usual), 1)

    def contributions(self, photos: Points) -> Contributions:
        look = dict(self.best_part.contributions(photos))
        excess = (self._suiting(photos) - self.usual) * photos.vectors.has("semantic")
        look["semantic"] = look["semantic"] - self.STRENGTH * excess / self.thresholds.words_range
        return look

    def _suiting(self, photos: Points) -> Floats:
        cosines = photos.vectors.semantic @ self.sentences.T
        return np.asarray(self.SOFTNESS * np.log(np.exp(cosines / self.SOFTNESS).sum(axis=1)))


def part_share(words: int) -> float:
    """A thing's name leans on the best part, and a long sentence describes the whole."""
    weight = 2 * min(1, 3 / max(words, 1)) ** 2
    return weight / (1 + weight)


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

    def __init__(
        self, look: Words, gains: Sequence[Gain], complete: Mask, written: Callable[[Ints], Mask]
    ) -> None:
        """`complete` photos have all the words in their text. In `written` ones, it is writing
        that looks like the words.
        """
        self.written = written
        self.look = look
        self.gains = gains
        self.complete = complete
        self.lifts_matches = bool(complete.any())
        self.favoured = np.zeros_like(complete)
        self.favoured[np.concatenate([gain.photos for gain in gains])] = True

    def study(self, candidates: Points) -> None:
        self.look.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        look, complete = dict(self.look.contributions(photos)), self.complete[photos.ids]
        # The best part of a sign is the word itself, which does not count.
        if PART in look and (written := self.written(photos.ids)).any():
            plain = self.look.best_part.at_most_as_whole(photos)
            look = {name: np.where(written, plain[name], look[name]) for name in look}
        shown = self.look.traces(photos) / self.CLEAR
        share = np.maximum(shown, complete).clip(self.LEAST_SHARE, 1)
        # The model reads large letters itself, and a sign must not earn twice by them. Its gain
        # therefore mostly takes the place of a weaker look.
        unread = (1 - self.REPLACED * complete * total(look, len(photos)) / self.CLEAR).clip(0)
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

    def __init__(self, text: Floats, collection: Collection) -> None:
        # By the whole alone, or a red tail light would rule out a yellow bus.
        self.words = Words(text, collection)

    def study(self, candidates: Points) -> None:
        self.words.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        return {"semantic": -self.STRENGTH * self.words.contributions(photos)["semantic"].clip(0)}

    def probe(self) -> Probe:
        return self.words.probe() * (-self.STRENGTH / 2)

    def matches(self, photos: Points) -> Mask:
        return ~self.words.admits(photos)
