"""The thesis's search methods, as it defines them: raw values and one distance, no reranking."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from retrieval.engine import distances
from retrieval.engine.arrays import Floats, Mask, Ragged
from retrieval.engine.features import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.jpeg import block_regions, window_pairs
from retrieval.engine.ranking.cue import Contributions, Cue
from retrieval.engine.ranking.stored import Fetch
from retrieval.engine.space import Points

DISTANCES = {
    "euclidean": "Euclidean",
    "cosine": "Cosine",
    "intersection": "Histogram intersection",
    "mahalanobis": "Mahalanobis",
    "emd": "Earth mover's",
    "hausdorff": "Hausdorff",
    "hamming": "Hamming",
}
FOR_VECTORS = ("euclidean", "cosine", "mahalanobis")
FOR_HISTOGRAMS = (*FOR_VECTORS, "intersection")


@dataclass(frozen=True)
class Method:
    label: str
    components: tuple[str, ...]  # compared, or if `stored` is named, used to shortlist
    distances: tuple[str, ...]  # the default first
    stored: str = ""  # what it reads of a signature, beside the vector


METHODS = {
    "feature1": Method("Feature 1 (P2): JPEG categories", ("jpeg",), FOR_VECTORS),
    "feature1_stream": Method(
        "Feature 1, from the file's own stream", ("jpeg",), FOR_VECTORS, "stream_key"
    ),
    "feature2": Method("Feature 2: colour histogram", ("colour",), (*FOR_HISTOGRAMS, "emd")),
    "feature3": Method("Feature 3: local binary patterns", ("texture",), FOR_HISTOGRAMS),
    "feature4": Method("Feature 4: colour and texture", ("colour", "texture"), FOR_HISTOGRAMS),
    "feature5": Method("Feature 5: the hybrid", ("jpeg", "colour", "texture"), FOR_VECTORS),
    "metric1": Method(
        "Metric 1: all regions", ("jpeg",), ("euclidean", "hausdorff", "emd"), "block_regions"
    ),
    "metric2": Method("Metric 2: largest regions", ("jpeg",), ("euclidean",), "block_regions"),
    "metric3": Method("Metric 3: regions averaged", ("jpeg",), ("euclidean",), "block_regions"),
    "metric4": Method("Metric 4: largest against all", ("jpeg",), ("euclidean",), "block_regions"),
    "p1": Method("P1: window pairs", ("layout",), ("hamming",), "window_bits"),
}

_BETWEEN_VECTORS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "euclidean": distances.euclidean,
    "cosine": distances.cosine,
    "intersection": distances.intersection,
    "emd": distances.colour_movers,
}
_BETWEEN_REGIONS: dict[tuple[str, str], Callable[[Floats, Ragged], Floats]] = {
    ("metric1", "euclidean"): block_regions.metric_1,
    ("metric1", "hausdorff"): block_regions.hausdorff,
    ("metric1", "emd"): distances.region_movers,
    ("metric2", "euclidean"): block_regions.metric_2,
    ("metric3", "euclidean"): block_regions.metric_3,
    ("metric4", "euclidean"): block_regions.metric_4,
}


class ByMethod(Cue):
    """Scores 1 / (1 + distance / typical distance), which keeps the method's own order."""

    # A match is at most this share of the typical distance away.
    MATCH_DISTANCE = 0.5
    TYPICAL_PHOTOS = 64

    def __init__(
        self, name: str, distance: str, examples: Points, sample: Points, fetch: Fetch
    ) -> None:
        self.name, self.method = name, METHODS[name]
        self.distance = distance or self.method.distances[0]
        self.examples, self.sample, self.fetch = examples, sample, fetch
        usual = self.distances(sample.take(slice(self.TYPICAL_PHOTOS)))
        usual = usual[np.isfinite(usual)]
        self.typical = max(usual.mean(), 1e-6) if len(usual) else 1

    def contributions(self, photos: Points) -> Contributions:
        return {"method": 1 / (1 + self.distances(photos) / self.typical)}

    def probe(self) -> Probe:
        used = np.isin(list(COMPONENTS), self.method.components) / len(self.method.components)
        return Probe.towards(
            self.examples, np.outer(used, np.full(len(self.examples), 1 / len(self.examples)))
        )

    def matches(self, photos: Points) -> Mask:
        return self.contributions(photos)["method"] >= 1 / (1 + self.MATCH_DISTANCE)

    def distances(self, photos: Points) -> Floats:
        """The mean over the examples; infinite for a photo that lacks the feature."""
        if self.method.stored == "window_bits":
            bits = self.fetch(photos.ids)
            each = [window_pairs.hamming(query, bits) for query in self.fetch(self.examples.ids)]
        elif self.method.stored == "block_regions":
            queries, regions = (
                Ragged.from_halves(self.fetch(some.ids), block_regions.ROW_WIDTH)
                for some in (self.examples, photos)
            )
            each = [_BETWEEN_REGIONS[self.name, self.distance](q, regions) for q in queries.split()]
        else:
            measure = _BETWEEN_VECTORS.get(self.distance) or partial(
                distances.mahalanobis, population=np.nan_to_num(self._values(self.sample))
            )
            values = self._values(photos)
            each = [measure(query, values) for query in self._values(self.examples)]
        return np.asarray(np.nan_to_num(np.mean(each, axis=0), nan=np.inf, posinf=np.inf))

    def _values(self, photos: Points) -> Floats:
        if not self.method.stored:
            return photos.vectors.raw(*self.method.components)
        keys = Ragged.from_halves(self.fetch(photos.ids), 64)
        return keys.reduce(np.add, keys.rows, np.nan)
