"""Where the lines of text are."""

import math
from collections.abc import Iterator
from itertools import pairwise, product

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from retrieval.engine.arrays import Floats, Pixels, best_first
from retrieval.engine.reading.network import Network

Window = tuple[slice, slice]

# The network's sides must be multiples of this.
STEP = 32
# It takes about 270 bytes a pixel, so a larger picture goes in tiles, which overlap by margins.
TILE, MARGIN = 608, 32
MOST_OUTLINES = 5000
# The steps that a window takes in on each side of a hint.
AROUND = 2


class Detector:
    def __init__(self) -> None:
        self.network = Network("PP-OCRv6_det_small.onnx")
        # rapidocr's defaults, but for the number of outlines, which a dense page exceeds.
        self.outlines = DBPostProcess(
            box_thresh=0.5, max_candidates=MOST_OUTLINES, unclip_ratio=1.6, use_dilation=True
        )

    def odds(self, picture: Pixels) -> Floats:
        """For each pixel, that it is in a line of text. The sides are multiples of `STEP`."""
        odds = np.empty(picture.shape[:2], np.float32)
        for (rows, top), (columns, left) in product(*map(_spans, odds.shape)):
            tile = picture[top : rows.stop + MARGIN, left : columns.stop + MARGIN]
            seen = self.network(tile)[0, rows.start - top :, columns.start - left :]
            odds[rows, columns] = seen[: rows.stop - rows.start, : columns.stop - columns.start]
        return odds

    def odds_within(self, picture: Pixels, windows: list[Window]) -> Floats:
        odds = np.zeros(picture.shape[:2], np.float32)
        for window in windows:
            odds[window] = np.maximum(odds[window], self.odds(picture[window]))
        return odds

    def quads(self, odds: Floats, picture: Pixels) -> Floats:
        """(lines, 4, 2) corners, clockwise, in a picture of which `odds` is a map at any size."""
        quads, _ = self.outlines(odds[None, None], (picture.shape[0], picture.shape[1]))
        return np.asarray(quads, np.float32).reshape(-1, 4, 2)


def size_at(picture: Pixels, pixels: float) -> tuple[int, int]:
    """A width and height that the network takes."""
    height, width = picture.shape[:2]
    # Or a sliver, whose shorter side is rounded up, would have far more pixels than were asked for.
    longest = max(1, round(pixels / STEP**2))
    scale = math.sqrt(pixels / (height * width)) / STEP
    across, down = (min(max(1, round(side * scale)), longest) for side in (width, height))
    return STEP * across, STEP * down


def scaled(picture: Pixels, pixels: float) -> Pixels:
    return resized(picture, size_at(picture, pixels))


def resized(picture: Pixels, size: tuple[int, int]) -> Pixels:
    is_far_smaller = 1.5 * size[1] < picture.shape[0]
    method = cv2.INTER_AREA if is_far_smaller else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def likeliest_windows(hints: Floats, picture: Pixels, share: float) -> list[Window]:
    """About this `share` of the picture at most, around the highest of a map of any size."""
    down, across = picture.shape[0] // STEP, picture.shape[1] // STEP
    peaks, chosen = np.zeros((down, across), np.float32), np.zeros((down, across), np.uint8)
    rows, columns = np.nonzero(hints)
    cells = rows * down // hints.shape[0], columns * across // hints.shape[1]
    np.maximum.at(peaks, cells, hints[rows, columns])
    for cell in best_first(peaks.ravel(), int(np.count_nonzero(peaks))):
        row, column = divmod(int(cell), across)
        chosen[
            max(0, row - AROUND) : row + AROUND + 1, max(0, column - AROUND) : column + AROUND + 1
        ] = 1
        if chosen.mean() >= share:
            break
    boxes = cv2.connectedComponentsWithStats(chosen)[2][1:]
    return [
        (slice(top, top + height), slice(left, left + width))
        for left, top, width, height in (STEP * np.asarray(boxes)[:, :4]).tolist()
    ]


def _spans(length: int) -> Iterator[tuple[slice, int]]:
    """Even shares of a side, each with where its tile starts."""
    count = 1 if length <= TILE + 2 * MARGIN else math.ceil(length / TILE)
    cuts = [STEP * (length // STEP * number // count) for number in range(count + 1)]
    return ((slice(start, stop), max(0, start - MARGIN)) for start, stop in pairwise(cuts))
