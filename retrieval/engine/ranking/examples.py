"""Search by example, and away from an example."""

import numpy as np

from retrieval.engine.arrays import Floats, Mask, best_first, unit
from retrieval.engine.components import LEARNT
from retrieval.engine.copies import are_copies
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import Contributions, Cue, by_component, look_up
from retrieval.engine.space import Points, typical_space

# The best candidates, which are compared with each other. The cost is quadratic.
HEAD = 300
# Each of those is averaged with this many, and crowded out by its likeness to the nearest few.
NEIGHBOURS = 20
NEAREST = 3
CROWDING = 0.5
# Enough to put a copy of the example before any other photo.
COPY_BONUS = 0.5
# A match scores at least this, and this share of the best.
LEAST_SCORE = 0.3
SHARE_OF_BEST = 0.55


class Examples(Cue):
    """Plain likeness, and for most of the score, what the best candidates say of each
    other.
    """

    is_weighted = True

    def __init__(self, examples: Points, shares: Floats) -> None:
        self.examples = examples
        self.shares = shares.astype(np.float32)
        self.head_ids = np.empty(0, int)
        self.head_bonus: Floats = np.empty((len(shares), 0))
        self.best = 0.0
        self.by_meaning = shares[LEARNT].sum() > 0.5
        self.anything_alike = True
        self.thresholds = examples.vectors.recipe.profile.thresholds
        # Neighbours reveal a subject. Someone who asks for the same colours means just that.
        self.consulted = float(np.clip(shares[LEARNT].sum() - 0.18, 0, 0.7))

    def study(self, candidates: Points) -> None:
        plain = self._plain(candidates)
        rows = best_first(plain.sum(axis=0), HEAD)
        head = candidates.take(rows)
        self.head_ids = head.ids
        self.head_bonus = neighbourhood_scores(self.examples, head, self.shares) * self.consulted
        copies = are_copies(self.examples.vectors, head.vectors).any(axis=0)
        self.best = (plain[:, rows] + self.head_bonus).sum(axis=0)[~copies].max(initial=0)
        if self.by_meaning:
            self.anything_alike = bool(
                self._cosines(head).max(initial=0) >= self.thresholds.example_least_best
                or copies.any()
            )
        # A small copy has lost the detail that most components go by.
        self.head_bonus[:, copies] = (self.consulted + COPY_BONUS) * self.shares[:, None]

    def contributions(self, photos: Points) -> Contributions:
        return by_component(self._scores(photos))

    def probe(self) -> Probe:
        count = len(self.examples)
        return Probe.towards(self.examples, np.outer(self.shares, np.full(count, 1 / count)))

    def matches(self, photos: Points) -> Mask:
        near_best = self._scores(photos).sum(axis=0) >= max(LEAST_SCORE, SHARE_OF_BEST * self.best)
        certain = self.by_meaning & (self._cosines(photos) >= self.thresholds.example_certain)
        return np.asarray((near_best | certain) & self.anything_alike)

    def _cosines(self, photos: Points) -> Floats:
        """Scores are relative to the scope, so only these can tell that nothing in it matches."""
        usual = typical_space(photos.vectors.recipe).mean_of("semantic")
        theirs, ours = (unit(some.vectors.semantic - usual) for some in (photos, self.examples))
        return np.asarray((theirs @ ours.T).max(axis=1))

    def _plain(self, photos: Points) -> Floats:
        return np.asarray(
            self.shares[:, None]
            * photos.likeness(self.examples).mean(axis=2)
            * (1 - self.consulted)
        )

    def _scores(self, photos: Points) -> Floats:
        return self._plain(photos) + look_up(photos.ids, self.head_ids, self.head_bonus)


def neighbourhood_scores(examples: Points, head: Points, shares: Floats) -> Floats:
    """(components, head): likeness once every photo is averaged with its nearest neighbours.

    This is alpha query expansion with database-side augmentation (Radenović et al. 2018). A photo
    that is very like some other photos loses a little, as in CSLS (Conneau et al. 2018). No total
    is negative, so the head stays ahead of the rest.
    """
    count = len(examples)
    photos = Points.join(examples, head)
    parts = photos.likeness(photos) * shares[:, None, None]
    likeness = parts.sum(axis=0)
    nearest = np.argsort(-likeness, axis=1)[:, : NEIGHBOURS + 1]
    rows = np.arange(len(photos))[:, None]
    mix = np.zeros_like(likeness)
    mix[rows, nearest] = likeness[rows, nearest].clip(0) ** 3
    mix /= np.sqrt(np.maximum(((mix @ likeness) * mix).sum(axis=1, keepdims=True), 1e-12))
    averaged = (parts @ mix[:count].mean(axis=0)) @ mix.T
    crowding = parts[:, rows, nearest[:, 1 : NEAREST + 1]].sum(axis=2) / NEAREST
    scores = (averaged + CROWDING * (shares[:, None] / 2 - crowding))[:, count:]
    return np.asarray(scores * (scores.sum(axis=0) > 0))


class CounterExamples(Cue):
    """Lowers photos by their likeness to the closest unwanted one; being unlike it earns
    nothing.
    """

    attracts = False
    is_condition = True
    is_weighted = True
    STRENGTH = 0.6
    # It rules out photos at least this alike that have this share of the greatest likeness.
    LEAST_LIKENESS, SHARE_OF_GREATEST = 0.55, 0.8

    def __init__(self, examples: Points, shares: Floats) -> None:
        self.examples = examples
        self.shares = shares
        self.too_alike = self.LEAST_LIKENESS

    def study(self, candidates: Points) -> None:
        greatest = self._likeness(candidates).sum(axis=0).max(initial=0)
        self.too_alike = max(self.LEAST_LIKENESS, self.SHARE_OF_GREATEST * greatest)

    def contributions(self, photos: Points) -> Contributions:
        closest = self._likeness(photos)
        return by_component(-self.STRENGTH * closest * (closest.sum(axis=0) > 0))

    def probe(self) -> Probe:
        away = np.full(len(self.examples), -self.STRENGTH / len(self.examples) / 2)
        probe = Probe.towards(self.examples, np.outer(self.shares, away))
        return Probe(probe.pull, np.zeros_like(probe.stiffness))

    def matches(self, photos: Points) -> Mask:
        return np.asarray(self._likeness(photos).sum(axis=0) < self.too_alike)

    def _likeness(self, photos: Points) -> Floats:
        """(components, photos): to the closest unwanted one."""
        parts = self.shares[:, None, None] * photos.likeness(self.examples)
        return np.asarray(parts[:, np.arange(len(photos)), parts.sum(axis=0).argmax(axis=1)])
