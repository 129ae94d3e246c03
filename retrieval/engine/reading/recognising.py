"""What one line of text says."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retrieval.engine.arrays import Pixels
from retrieval.engine.reading.detecting import resized
from retrieval.engine.reading.network import Network

HEIGHT = 48
# The network takes about 60 kB a column, so a longer line is read in pieces.
WIDEST = 1600
# It was trained on lines with padding after them.
PADDING = 16


class Reading(NamedTuple):
    text: str
    confidence: float


class Recogniser:
    def __init__(self) -> None:
        self.network = Network("PP-OCRv6_rec_small.onnx")
        listed = self.network.session.get_modelmeta().custom_metadata_map["character"]
        self.characters = ["", *listed.splitlines(), " "]

    def __call__(self, strip: Pixels) -> Reading:
        """`strip` holds one upright line."""
        width = max(8, round(HEIGHT * strip.shape[1] / strip.shape[0]))
        texts, odds = [], []
        for piece in _pieces(resized(np.ascontiguousarray(strip), (width, HEIGHT))):
            steps = self.network(piece, PADDING)
            best = steps.argmax(axis=1)
            # A character lasts for several steps, and 0 parts two that are alike.
            starts = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
            texts.append("".join(self.characters[each] for each in best[starts]))
            odds.extend(steps[starts, best[starts]])
        text = " ".join(" ".join(texts).split())
        return Reading(text, float(np.mean(odds)) if text else 0)


def _pieces(strip: Pixels) -> Iterator[Pixels]:
    """Cuts where there is least ink, which is between words."""
    while strip.shape[1] > WIDEST:
        start, gap = WIDEST // 2, HEIGHT // 4
        ink = strip[HEIGHT // 5 : -HEIGHT // 5, start : WIDEST - HEIGHT].std(axis=0).sum(axis=1)
        cut = start + int(np.convolve(ink, np.ones(gap), "valid").argmin()) + gap // 2
        yield strip[:, :cut]
        strip = strip[:, cut:]
    yield strip
