"""Which part the thumbs mean: one that the liked photos share, and the others lack.

A few thumbs cannot pick a direction among hundreds, but they can pick among the profile's common
things. Their choice finds the part in each photo, and those parts then sharpen it.
"""

import numpy as np

from retrieval.engine.arrays import Floats, Ints, Mask, softmax, unit
from retrieval.engine.index.probe import Probe
from retrieval.engine.parts import standing_out
from retrieval.engine.ranking.best_part import BestPart, usual_photos
from retrieval.engine.ranking.plan import Feedback
from retrieval.engine.space import Points

# A photo with no thumb counts as this much of a thumb down.
BACKGROUND_WEIGHT = 0.25
# Log odds for each standard deviation, up to the second figure, by which liked photos show a thing.
PRESENCE, CLEARLY_PRESENT = 5, 1.5
# What the parts themselves count for beside the thing, and what one that a person boxed adds.
OWN_LOOK, BOXED_LOOK = 1, 2
# Fewer photos cannot say what is usual.
LEAST_PHOTOS = 8


class SharedPart:
    """Its scores are in standard deviations of the scope."""

    def __init__(self, feedback: Feedback, known: Points, liked: Mask) -> None:
        """`known` are the thumbed photos, the examples and the background."""
        collection, profile = feedback.collection, feedback.collection.space.profile
        usual, parts = usual_photos(collection), collection.parts(known.ids)
        is_background = np.isin(known.ids, feedback.background.ids)
        weights = np.where(is_background, BACKGROUND_WEIGHT, 1.0) * parts.present
        sides = liked - np.average(liked, weights=weights)
        under = _under_boxes(feedback, known.ids)
        is_boxed = np.asarray(under.any(axis=1, keepdims=True))

        every_thing = profile.texts.distinct_things
        things = np.where(is_boxed, under @ every_thing.T, collection.things(known.ids))
        usually = collection.things(usual.ids[collection.parts(usual.ids).present])
        things = (
            (things - usually.mean(axis=0)) / (usually.std(axis=0) + 1e-6) * parts.present[:, None]
        )
        odds, odds_without = _odds(things, sides, weights)
        thing = odds @ every_thing

        chosen = np.where(is_boxed, under, parts.offsets(parts.along(thing).argmax(axis=1)))
        look = (weights * sides) @ (chosen * (1 + BOXED_LOOK * is_boxed))
        share, spread = OWN_LOOK + BOXED_LOOK * is_boxed[liked].mean(), profile.typical_part.spread
        direction = ((unit(thing * spread) + share * unit(look)) / spread).astype(np.float32)
        self.best_part = BestPart(direction, collection, share=1, pool=standing_out)
        usual_scores = self.best_part.scores(usual)
        self._mean, self._spread = float(usual_scores.mean()), float(usual_scores.std()) + 1e-6
        # As if each had no thumb, or the part would explain them all only for being chosen to.
        self.of_known = self.scores(known) + (things * (odds_without - odds)).sum(axis=1)

    @staticmethod
    def can_learn(feedback: Feedback, known: Points, liked: Mask) -> bool:
        collection = feedback.collection
        present = collection.parts(known.ids).present
        usual = collection.parts(usual_photos(collection).ids).present
        return bool(present[liked].any() and present[~liked].any() and usual.sum() >= LEAST_PHOTOS)

    def scores(self, photos: Points) -> Floats:
        standard = (self.best_part.scores(photos) - self._mean) / self._spread
        return np.asarray(standard * photos.vectors.has("semantic"))

    def probe(self) -> Probe:
        return self.best_part.probe() * (1 / self._spread)


def _under_boxes(feedback: Feedback, ids: Ints) -> Floats:
    """(photos, width): the mean offset under the box of each one's thumb, or zeros."""
    sizes = feedback.collection.space.profile.sizes
    under = np.zeros((len(ids), sizes.width), np.float32)
    for row in np.flatnonzero(np.isin(ids, list(feedback.boxes))):
        cover = feedback.boxes[int(ids[row])].cover(sizes.parts_side)
        under[row] = cover / (cover.sum() or 1) @ feedback.collection.parts(ids[[row]]).offsets()[0]
    return under


def _odds(things: Floats, sides: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """That each thing is the one meant, by its correlation with the thumbs; and per photo, the
    same without that photo.
    """
    centred = things - np.average(things, axis=0, weights=weights)
    products, squares = (weights * sides)[:, None] * centred, weights[:, None] * centred**2
    presence = PRESENCE * things[(sides > 0) & (weights > 0)].clip(max=CLEARLY_PRESENT).mean(axis=0)

    def odds(product: Floats, square: Floats) -> Floats:
        correlation = product / np.sqrt(square.clip(1e-9) * (weights * sides**2).sum())
        return softmax(presence - weights.sum() / 2 * np.log(1 - correlation.clip(0, 0.99) ** 2))

    product, square = products.sum(axis=0), squares.sum(axis=0)
    return odds(product, square), odds(product - products, square - squares)
