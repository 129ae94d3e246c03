"""Whether one picture was made from another, by cropping, mirroring, turning or adding to it.

Matching corners say how the two would lie on each other. Another shot of the same scene has such
corners too, so the fine detail of the two is then compared, square by square.
"""

import io
from dataclasses import astuple, dataclass
from typing import cast

import cv2
import numpy as np
from PIL import Image

from retrieval.engine.arrays import Floats, Mask, Pixels, unit
from retrieval.engine.once import once

# Pictures are compared at about this many pixels.
PIXELS = 480 * 360
CORNERS = 500
# A corner's best match counts if it is this much nearer than its second best (Lowe, 2004).
RATIO = 0.85
LEAST_MATCHES = 5
MOST_SCALED = 6
# In pixels: how far off a corner may be, the side of a square, and how far off a square may be.
CORNER_ERROR, SQUARE, SQUARE_ERROR = 4, 24, 0.3
# In levels of grey. With less contrast than this, squares are alike in any two pictures.
LEAST_DETAIL = 2
LEAST_SQUARES = 12
ALIKE = 0.8  # a correlation
# The share of the squares with detail that must be alike. The rest may be under a caption.
LEAST_AGREEMENT = 0.4
# Once a camera has moved, fewer of the squares that are alike are in place, or each shot has more
# than this share of detail that the other lacks.
LEAST_IN_PLACE = 0.8
MOST_BEYOND = 0.03

cv2.setNumThreads(0)


class Picture:
    """Each costly view of it is made once."""

    def __init__(self, grey: Pixels) -> None:
        self.grey = grey

    @classmethod
    def read(cls, own_jpeg: bytes) -> "Picture":
        grey = np.asarray(Image.open(io.BytesIO(own_jpeg), formats=["JPEG"]).convert("L"))
        return cls(_scaled(grey, min((PIXELS / grey.size) ** 0.5, 2)))

    @once
    def corners(self) -> tuple[Floats, Pixels | None]:
        """Where they are, and what each looks like."""
        if min(self.grey.shape) < 2 * SQUARE:
            return np.empty((0, 2)), None
        finder = cv2.ORB.create(CORNERS, edgeThreshold=16)
        found, looks = finder.detectAndCompute(_evened(self.grey), None)
        return np.array([each.pt for each in found], np.float32), cast(Pixels | None, looks)

    @once
    def mirrored(self) -> "Picture":
        return Picture(np.ascontiguousarray(self.grey[:, ::-1]))


@dataclass(frozen=True)
class Fit:
    agreement: float = 0  # the share of their common detail that is alike
    is_same_picture: bool = False


def fit(edited: Picture, source: Picture) -> Fit:
    best = Fit()
    for laid in (edited, edited.mirrored):
        if not best.is_same_picture and (transform := _transform(laid, source)) is not None:
            best = max(best, _compare(laid.grey, source.grey, transform), key=astuple)
    return best


def _transform(first: Picture, second: Picture) -> Floats | None:
    """The shift, turn and scaling that take most corners of the first to the second's."""
    (ours, our_looks), (theirs, their_looks) = first.corners, second.corners
    if our_looks is None or their_looks is None or len(theirs) < LEAST_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(our_looks, their_looks, k=2)
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < RATIO * b.distance}
    if len(pairs) < LEAST_MATCHES:
        return None
    transform, agreeing = cv2.estimateAffinePartial2D(
        ours[list(pairs.values())], theirs[list(pairs)], ransacReprojThreshold=CORNER_ERROR
    )
    if transform is None or agreeing.sum() < LEAST_MATCHES:
        return None
    found = np.asarray(transform, float)
    return found if 1 / MOST_SCALED < _scale(found) < MOST_SCALED else None


def _compare(first: Pixels, second: Pixels, transform: Floats) -> Fit:
    """At the resolution of the coarser one."""
    if _scale(transform) > 1:
        first, second, transform = second, first, _inverse(transform)
    scale = _scale(transform)
    first, transform = _scaled(first, scale), transform / np.array([scale, scale, 1])
    size = second.shape[::-1]
    laid = np.asarray(
        cv2.warpAffine(first, transform, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
    )
    ours, theirs = _detail(laid), _detail(second)
    inside = _squares(cv2.warpAffine(np.ones_like(first), transform, size)).all(axis=1)
    compared = inside & _has_detail(ours) & _has_detail(theirs)
    if compared.sum() < LEAST_SQUARES / 2:
        return Fit()

    # Corners lie on whole pixels of a coarser picture, so the squares are lined up more finely.
    across, down = (_squares(each).mean(axis=1) for each in np.indices(laid.shape)[::-1])
    centres = np.stack([across, down], axis=1, dtype=np.float32)[compared]
    moved, _, _ = cv2.calcOpticalFlowPyrLK(
        _evened(laid), _evened(second), centres, centres.copy(), maxLevel=1
    )
    nudge, in_place = cv2.estimateAffine2D(
        centres, moved, ransacReprojThreshold=SQUARE_ERROR, maxIters=200
    )
    if nudge is None:
        return Fit()
    nudged = _squares(cv2.warpAffine(ours, nudge, size))[compared]
    alike = (unit(nudged) * unit(_squares(theirs)[compared])).sum(axis=1) >= ALIKE
    agreement = float((alike * in_place.ravel()).sum() / max(len(centres), LEAST_SQUARES))
    is_rigid = (alike * in_place.ravel()).sum() >= LEAST_IN_PLACE * alike.sum()
    beyond = min(
        _detail_beyond(second, first, transform),
        _detail_beyond(first, second, _inverse(transform)),
    )
    is_same = agreement >= LEAST_AGREEMENT and is_rigid and beyond <= MOST_BEYOND
    return Fit(agreement, bool(is_same))


def _detail_beyond(grey: Pixels, other: Pixels, transform: Floats) -> float:
    """The share of a picture that has detail, and that the other does not reach when laid on it."""
    reached = cv2.warpAffine(np.ones_like(other), transform, grey.shape[::-1])
    shown = cv2.blur(_detail(grey) ** 2, (5, 5)) >= LEAST_DETAIL**2
    return float((shown & (reached == 0)).mean())


def _evened(grey: Pixels) -> Pixels:
    """With like contrast all over, or a caption in bold would take every corner."""
    values, reach = grey.astype(np.float32), (SQUARE + 1, SQUARE + 1)
    values -= cv2.blur(values, reach)
    values /= cv2.blur(np.abs(values), reach) + 2 * LEAST_DETAIL
    return np.asarray((128 + 50 * values).clip(0, 255), np.uint8)


def _detail(grey: Pixels) -> Floats:
    """Less the broadest, and the finest, which resizing and compression change."""
    values = grey.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(values, (0, 0), 1) - cv2.blur(values, (11, 11)))


def _has_detail(detail: Floats) -> Mask:
    return np.asarray((_squares(detail) ** 2).mean(axis=1) >= LEAST_DETAIL**2)


def _squares(values: np.ndarray) -> np.ndarray:
    down, across = (side // SQUARE for side in values.shape)
    whole = values[: down * SQUARE, : across * SQUARE].reshape(down, SQUARE, across, SQUARE)
    return whole.transpose(0, 2, 1, 3).reshape(-1, SQUARE**2)


def _inverse(transform: Floats) -> Floats:
    return np.asarray(cv2.invertAffineTransform(transform))


def _scale(transform: Floats) -> float:
    return float(np.hypot(*transform[0, :2]))


def _scaled(grey: Pixels, scale: float) -> Pixels:
    size = [max(round(side * scale), 1) for side in grey.shape[::-1]]
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, size, interpolation=how))
