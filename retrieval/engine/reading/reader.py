"""Looks at a photo ever more closely, for as long as it seems to hold text."""

import threading
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.parts import Box
from retrieval.engine.reading import detecting, turning
from retrieval.engine.reading.detecting import Detector
from retrieval.engine.reading.lines import Line
from retrieval.engine.reading.ordering import reading_order
from retrieval.engine.reading.recognising import Recogniser
from retrieval.engine.reading.turning import Found

# The least and most pixels at which the detector takes a glance, probes what that hints at, and
# looks at the whole of a picture with a word in it. rapidocr's defaults use those of a probe.
GLANCE = (130_000, 170_000)
PROBE = (720_000, 3_000_000)
WHOLE = (480_000, 3_000_000)
# In pixels. Any further, and the letters of an icon or a cropped line would be too large to find.
MOST_ENLARGED = 6
# Far below the odds that make a line, since small print only just shows at a glance.
HINT = 0.04
# The share of a picture that is looked at more closely, around the strongest hints.
PROBED = 0.2
# So many of the longest lines are read, to see whether any is a word.
SAMPLED = 3
WORD_LENGTH = 3
# Where lines are lower than this for the detector, it looks again at all the pixels there are.
SMALL_PRINT, SMALL_LINES = 16, 4
# A picture whose shorter side is below this is too thin for a glance to rule out text.
THINNEST_GLANCE = 240
# Each holds a large picture and a network's activations.
MOST_AT_ONCE = 4


class Reader:
    """Serves any number of threads."""

    def __init__(self) -> None:
        cv2.setNumThreads(0)
        self.detector, self.recogniser = Detector(), Recogniser()
        self.turn = threading.Semaphore(MOST_AT_ONCE)

    def __call__(self, thumbnail: Image.Image, enlarge: Callable[[], Image.Image]) -> list[Line]:
        """`enlarge` gives the same picture in full, and is called only if it may hold text."""
        odds = None
        if min(thumbnail.size) >= THINNEST_GLANCE or max(thumbnail.size) < 4 * THINNEST_GLANCE:
            small = _pixels(thumbnail)
            odds = self.detector.odds(detecting.scaled(small, _size(small, GLANCE)))
            if odds.max() < HINT:
                return []
        with self.turn:
            picture = _pixels(enlarge())
            found = [] if odds is None else self._sample(picture, odds)
            if odds is None or _has_word(found):
                found = max(self._whole(picture), found, key=_has_word)
        if not found:
            return []
        order = reading_order(np.array([each.corners for each in found]))
        return [Line(found[at].text, _box(found[at].corners, picture)) for at in order]

    def _sample(self, picture: Pixels, odds: Floats) -> list[Found]:
        """Most of what the detector hints at is texture, and only reading it tells."""
        found = self._read(picture, self.detector.quads(odds, picture), SAMPLED)
        if _has_word(found):
            return found
        view = detecting.scaled(picture, _size(picture, PROBE))
        windows = detecting.likeliest_windows(odds * (odds >= HINT), view, PROBED)
        closer = self.detector.odds_within(view, windows)
        return self._read(picture, self.detector.quads(closer, picture), SAMPLED) or found

    def _whole(self, picture: Pixels) -> list[Found]:
        pixels, most = _size(picture, WHOLE), picture.shape[0] * picture.shape[1]
        quads = self._quads(picture, pixels)
        heights = np.array([min(turning.sides(quad)) for quad in quads]) * (pixels / most) ** 0.5
        if most > 1.5 * pixels and np.count_nonzero(heights < SMALL_PRINT) >= SMALL_LINES:
            quads = self._quads(picture, most)
        return self._read(picture, quads)

    def _quads(self, picture: Pixels, pixels: int) -> Floats:
        return self.detector.quads(self.detector.odds(detecting.scaled(picture, pixels)), picture)

    def _read(self, picture: Pixels, quads: Floats, most: int | None = None) -> list[Found]:
        longest = sorted(quads, key=lambda quad: -max(turning.sides(quad)))[:most]
        return list(turning.read_lines(self.recogniser, picture, longest))


def _has_word(found: list[Found]) -> bool:
    return any(sum(map(str.isalnum, each.text)) >= WORD_LENGTH for each in found)


def _pixels(picture: Image.Image) -> Pixels:
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _size(picture: Pixels, bounds: tuple[int, int]) -> int:
    pixels = picture.shape[0] * picture.shape[1]
    return int(min(max(pixels, min(bounds[0], MOST_ENLARGED * pixels)), bounds[1]))


def _box(corners: Floats, picture: Pixels) -> Box:
    shares = (corners.astype(float) / picture.shape[1::-1]).clip(0, 1).round(5)
    start = shares.min(axis=0)
    return Box(*start.tolist(), *(shares.max(axis=0) - start).round(5).tolist())
