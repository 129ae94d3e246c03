"""Looks at a photo ever more closely, for as long as it seems to hold text."""

import threading
from collections.abc import Callable, Iterable

import cv2
import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.parts import Box
from retrieval.engine.reading import detecting, hinting, turning
from retrieval.engine.reading.detecting import Detector
from retrieval.engine.reading.lines import Line
from retrieval.engine.reading.ordering import reading_order
from retrieval.engine.reading.recognising import Recogniser
from retrieval.engine.reading.turning import Found, sides

# The least and most pixels at which the detector takes a glance, probes what that hints at, and
# looks at the whole of a picture with a word in it. rapidocr's defaults use those of a probe.
GLANCE = (260_000, 260_000)
PROBE = (720_000, 3_000_000)
WHOLE = (480_000, 3_000_000)
# In pixels. Any further, and the letters of an icon or a cropped line would be too large to find.
MOST_ENLARGED = 6
# The share of a small photo, and of a large one, that is probed around the strongest hints.
PROBED, PROBED_IF_LARGE = 0.08, 0.2
# So many of the longest lines are read, to see whether any is a word.
SAMPLED = 3
WORD_LENGTH = 3
# A box that is less oblong than this holds no word.
LEAST_SHAPE = 1.3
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

    def __call__(
        self, thumbnail: Image.Image, pixels: int, enlarge: Callable[[], Image.Image]
    ) -> list[Line]:
        """`enlarge` gives the photo, of so many `pixels`. It is called only for likely text."""
        glance = None
        if min(thumbnail.size) >= THINNEST_GLANCE or max(thumbnail.size) < 4 * THINNEST_GLANCE:
            glance = self._glance(_pixels(thumbnail), pixels)
            if glance is None:
                return []
        with self.turn:
            picture = _pixels(enlarge())
            found = self._follow(picture, *glance) if glance else self._whole(picture)
        if not found:
            return []
        order = reading_order(np.array([each.corners for each in found]))
        return [Line(found[at].text, _box(found[at].corners, picture)) for at in order]

    def _glance(self, thumbnail: Pixels, pixels: int) -> tuple[Floats, Floats] | None:
        """The detector's odds and the hints of small print, unless neither shows anything."""
        glimpse = detecting.scaled(thumbnail, _size(thumbnail, GLANCE))
        odds = self.detector.odds(glimpse)
        is_large = pixels > PROBE[0]
        hints = hinting.among_marks(odds, glimpse) if is_large else hinting.outside_patches(odds)
        return (odds, hints) if hints.any() or _oblong(self.detector.quads(odds, glimpse)) else None

    def _follow(self, picture: Pixels, odds: Floats, hints: Floats) -> list[Found]:
        """Most of what the detector hints at is texture, and only reading it tells."""
        quads = self.detector.quads(odds, picture)
        found = self._sample(picture, quads)
        if not _has_word(found) and hints.any():
            quads = self._probe(picture, hints)
            found = self._sample(picture, quads) or found
        # A glance has seen most of what a small picture with a few lines has to show.
        may_hold_more = len(quads) > SAMPLED or picture.shape[0] * picture.shape[1] > WHOLE[0]
        if _has_word(found) and may_hold_more:
            return max(self._whole(picture), found, key=_has_word)
        return found

    def _probe(self, picture: Pixels, hints: Floats) -> Floats:
        view = detecting.scaled(picture, _size(picture, PROBE))
        share = PROBED_IF_LARGE if picture.shape[0] * picture.shape[1] > PROBE[0] else PROBED
        windows = detecting.likeliest_windows(hints, view, share)
        return self.detector.quads(self.detector.odds_within(view, windows), picture)

    def _whole(self, picture: Pixels) -> list[Found]:
        pixels, most = _size(picture, WHOLE), picture.shape[0] * picture.shape[1]
        quads = self._quads(picture, pixels)
        heights = np.array([min(sides(quad)) for quad in quads]) * (pixels / most) ** 0.5
        if most > 1.5 * pixels and np.count_nonzero(heights < SMALL_PRINT) >= SMALL_LINES:
            quads = self._quads(picture, most)
        return self._read(picture, quads)

    def _quads(self, picture: Pixels, pixels: int) -> Floats:
        return self.detector.quads(self.detector.odds(detecting.scaled(picture, pixels)), picture)

    def _sample(self, picture: Pixels, quads: Floats) -> list[Found]:
        """Leaves out lone characters, which are mostly wheels, eyes and windows."""
        return [each for each in self._read(picture, _oblong(quads), SAMPLED) if each.text[1:]]

    def _read(
        self, picture: Pixels, quads: Iterable[Floats], most: int | None = None
    ) -> list[Found]:
        longest = sorted(quads, key=lambda quad: -max(sides(quad)))[:most]
        return list(turning.read_lines(self.recogniser, picture, longest))


def _oblong(quads: Floats) -> list[Floats]:
    return [quad for quad in quads if max(sides(quad)) > LEAST_SHAPE * min(sides(quad))]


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
