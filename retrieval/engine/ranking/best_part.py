"""Scoring a photo by its whole and its best part, and search by a part of an example."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from retrieval.engine import parts
from retrieval.engine.arrays import Floats, Ints, Mask
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.collection import Collection
from retrieval.engine.ranking.cue import Contributions, Cue, combine
from retrieval.engine.ranking.examples import Examples
from retrieval.engine.space import Points

PART = "part"
# So many of a scope's photos show what is usual in it.
USUAL_PHOTOS = 100
MOST_REMEMBERED = 10_000


def usual_photos(collection: Collection) -> Points:
    sample = collection.sample
    return sample.take(np.flatnonzero(sample.vectors.has("semantic"))[:USUAL_PHOTOS])


class BestPart:
    """Dot products with one direction. The best part has a `share`, and the whole the rest."""

    def __init__(
        self,
        direction: Floats,
        collection: Collection,
        share: float,
        lift: float | None = None,
        pool: Callable[[Floats], Floats] = parts.best,
    ) -> None:
        """`lift` is how far the best part usually scores above the whole. If None, it is measured.

        A photo that lacks parts is taken to have such a one.
        """
        self.direction = direction
        self.collection = collection
        self.share = share
        self.pool = pool
        self._typical = float(collection.space.profile.typical_part.mean @ direction)
        self._read: dict[int, Floats | None] = {}
        self.lift = self._measured_lift() if lift is None else lift

    def scores(self, photos: Points) -> Floats:
        whole, best = self._whole_and_best(photos)
        return np.asarray(
            ((1 - self.share) * whole + self.share * best) * photos.vectors.has("semantic")
        )

    def at_best(self, photos: Points) -> Floats:
        """As `scores`, but a subject that fills its photo, and so no one part, loses nothing."""
        whole = photos.vectors.semantic @ self.direction + self.share * self.lift
        return np.maximum(self.scores(photos), whole * photos.vectors.has("semantic"))

    def contributions(self, photos: Points) -> Contributions:
        """0 for a usual photo of the scope."""
        whole, best = self._whole_and_best(photos)
        usual = self.collection.space.mean_of("semantic") @ self.direction
        known = photos.vectors.has("semantic")
        by_whole = {"semantic": (1 - self.share) * (whole - usual) * known}
        by_part = {PART: self.share * (best - self.lift - usual) * known}
        return by_whole | by_part if self.share else by_whole

    def at_most_as_whole(self, photos: Points) -> Contributions:
        """As `contributions`, if no best part stood out more than is usual."""
        plain = dict(self.contributions(photos))
        usual = self.collection.space.mean_of("semantic")
        as_whole = self.share * (photos.vectors.semantic - usual) @ self.direction
        return plain | {PART: np.minimum(plain[PART], as_whole)}

    def probe(self) -> Probe:
        probe = Probe.along(self.collection.space, "semantic", self.direction)
        return replace(probe, part=self.share * self.direction) if self.share else probe

    def cells(self, ids: Ints) -> dict[int, Mask]:
        """Where each photo that has parts matches best."""
        rows = zip(ids.tolist(), self._rows(ids), strict=True)
        return {photo: parts.best_cells(row) for photo, row in rows if row is not None}

    def _whole_and_best(self, photos: Points) -> tuple[Floats, Floats]:
        whole = photos.vectors.semantic @ self.direction
        best = self._best(photos.ids) if self.share else whole
        return whole, np.where(np.isnan(best), whole + self.lift, best)

    def _best(self, ids: Ints) -> Floats:
        absent = np.full(self.collection.space.profile.sizes.parts, np.nan, np.float32)
        rows = [absent if row is None else row for row in self._rows(ids)]
        table = np.reshape(rows, (len(ids), len(absent)))
        return np.asarray(self.pool(table) + self._typical)

    def _rows(self, ids: Ints) -> list[Floats | None]:
        if unread := [photo for photo in ids.tolist() if photo not in self._read]:
            if len(self._read) > MOST_REMEMBERED:  # Then every photo is being gone through, once.
                self._read, unread = {}, ids.tolist()
            theirs = self.collection.parts(np.array(unread))
            rows = zip(unread, theirs.along(self.direction), theirs.present, strict=True)
            self._read |= {photo: row if present else None for photo, row, present in rows}
        return [self._read[photo] for photo in ids.tolist()]

    def _measured_lift(self) -> float:
        some = usual_photos(self.collection)
        lifts = self._best(some.ids) - some.vectors.semantic @ self.direction
        return 0.0 if np.isnan(lifts).all() else float(np.nanmean(lifts))


class LikePart(Cue):
    """Photos with a part like a box or a region of an example."""

    components = ("semantic",)

    def __init__(self, wanted: Floats, collection: Collection, share: float = 1) -> None:
        """`wanted` is of length 1, and is an offset from what is typical."""
        profile = collection.space.profile
        # A part that is the very same then scores about 1.
        direction = wanted / np.linalg.norm(profile.typical_part.spread)
        self.best_part = BestPart(direction, collection, share)
        self.least = profile.thresholds.part_least + profile.typical_part.mean @ direction

    def contributions(self, photos: Points) -> Contributions:
        return self.best_part.contributions(photos)

    def probe(self) -> Probe:
        return self.best_part.probe()

    def matches(self, photos: Points) -> Mask:
        return np.asarray(self.best_part.scores(photos) >= self.least)


class Boxed(Cue):
    """The more of its photo a box covers, the more it is an example like any other."""

    is_weighted = True

    def __init__(self, crop: Examples, part: LikePart, area: float) -> None:
        self.crop = crop
        self.part = part
        self.share = area**2

    def study(self, candidates: Points) -> None:
        self.crop.study(candidates)

    def contributions(self, photos: Points) -> Contributions:
        shares = ((self.share, self.crop), (1 - self.share, self.part))
        return combine((share, cue.contributions(photos)) for share, cue in shares)

    def probe(self) -> Probe:
        return self.crop.probe() * self.share + self.part.probe() * (1 - self.share)

    def matches(self, photos: Points) -> Mask:
        return (self.crop if self.share > 0.5 else self.part).matches(photos)
