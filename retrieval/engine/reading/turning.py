"""Which way up each line is. rapidocr's classifier of that is weaker than reading both ways."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.engine.arrays import Floats, Pixels
from retrieval.engine.reading.recognising import HEIGHT, Reading, Recogniser

LEAST_CONFIDENCE = 0.5
# A line that reads this well is not tried another way.
SURE = 0.9
# Another way must read this much better than that of the lines before it, or on trial.
CLEARLY, SLIGHTLY = 0.15, 0.03
# A page's first lines are read both ways, since digits can also read well upside down.
TRIAL_LINES, PAGE_LINES = 2, 8
# A box that is less oblong than this may hold one narrow character.
OBLONG = 2.5
# In all, as multiples of their heights: about 40,000 characters, and a minute's work.
MOST_LENGTH = 20_000


class Found(NamedTuple):
    text: str
    corners: Floats  # (4, 2), clockwise from the top left of the text as it is read


def read_lines(recognise: Recogniser, picture: Pixels, quads: Sequence[Floats]) -> Iterator[Found]:
    """Each is first tried the way that most text so far runs, so give the longest first."""
    heading, left = np.array([1e-3, 0]), float(MOST_LENGTH)
    for number, quad in enumerate(quads):
        is_trial = number < TRIAL_LINES and len(quads) >= PAGE_LINES
        best, chosen = Reading("", 0), quad
        for tried, corners in enumerate(_ways(quad, heading)):
            length, height = sides(corners)
            if (left := left - max(2, length / height)) < 0:
                return
            reading = recognise(_strip(picture, corners))
            margin = (SLIGHTLY if is_trial else CLEARLY) if tried else 0
            if reading.confidence > best.confidence + margin:
                best, chosen = reading, corners
            if best.confidence >= SURE and not is_trial:
                break
        if best.confidence >= LEAST_CONFIDENCE:
            heading += len(best.text) * _direction(chosen)
            yield Found(best.text, chosen)


def sides(corners: Floats) -> tuple[float, float]:
    """Along the first edge, and across it."""
    along, across = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).clip(1)
    return float(along), float(across)


def _direction(corners: Floats) -> Floats:
    return np.asarray((corners[1] - corners[0]) / sides(corners)[0])


def _ways(quad: Floats, heading: Floats) -> list[Floats]:
    """The corners from each top left that is plausible, the likeliest first."""
    ways = [np.roll(quad, -turn, axis=0) for turn in range(4)]
    ways.sort(key=lambda corners: -float(_direction(corners) @ heading))
    shapes = [length / height for length, height in map(sides, ways)]
    lengthwise = [way for way, shape in zip(ways, shapes, strict=True) if shape >= 1]
    return [ways[0], *lengthwise] if 1 / OBLONG < shapes[0] < 1 else lengthwise


def _strip(picture: Pixels, corners: Floats) -> Pixels:
    # OpenCV warps nothing with a side past 32,767, so the line's surroundings are cut out first.
    left, top = (corners.min(axis=0) - 2).clip(0).astype(int)
    right, bottom = corners.max(axis=0).astype(int) + 3
    around, corners = picture[top:bottom, left:right], corners - (left, top)
    length, height = sides(corners)
    if (scale := min(1, 2 * HEIGHT / height, 30_000 / max(around.shape))) < 1:
        size = [max(1, round(side * scale)) for side in around.shape[1::-1]]
        around = np.asarray(cv2.resize(around, size, interpolation=cv2.INTER_AREA), np.uint8)
    across, down = max(1, round(length * scale)), max(1, round(height * scale))
    flat = np.array([[0, 0], [across, 0], [across, down], [0, down]], np.float32)
    warp = cv2.getPerspectiveTransform((corners * scale).astype(np.float32), flat)
    strip = cv2.warpPerspective(
        around, warp, (across, down), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(strip, np.uint8)
