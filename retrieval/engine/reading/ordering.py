"""Puts lines in reading order: by rows, but a column of prose at a time."""

from statistics import median
from typing import NamedTuple

import numpy as np

from retrieval.engine.arrays import Floats

# Lines this many times as long as high are prose. Shorter ones side by side are a table's row.
PROSE = 10
LEAST_COLUMN_LINES = 4


class _Placed(NamedTuple):
    """A line on the page once that is turned upright."""

    left: float
    right: float
    middle: float
    height: float
    number: int


def reading_order(quads: Floats) -> list[int]:
    """`quads` are (lines, 4, 2), each clockwise from the top left of its text."""
    along = quads[:, 1] - quads[:, 0]
    # The median, so that a note down the margin does not tilt the page.
    roughly = complex(*along.sum(axis=0)) or 1
    angle = np.angle(roughly) + np.median(np.angle((along[:, 0] + 1j * along[:, 1]) / roughly))
    rightwards = np.array([np.cos(angle), np.sin(angle)])
    xs, ys = quads @ rightwards, quads @ [-rightwards[1], rightwards[0]]
    heights = np.linalg.norm(quads[:, 3] - quads[:, 0], axis=1)
    placed = map(_Placed, xs.min(1), xs.max(1), ys.mean(1), heights, range(len(quads)))
    return [line.number for line in _ordered(list(placed))]


def _ordered(lines: list[_Placed]) -> list[_Placed]:
    rows, ordered, start = _rows(lines), [], 0
    while start < len(rows):
        stop, gutter = _columns(rows, start)
        block = [line for row in rows[start:stop] for line in row]
        if gutter is None:
            ordered += block
        else:
            ordered += _ordered([line for line in block if line.left < gutter])
            ordered += _ordered([line for line in block if line.left >= gutter])
        start = stop
    return ordered


def _rows(lines: list[_Placed]) -> list[list[_Placed]]:
    rows: list[list[_Placed]] = []
    for line in sorted(lines, key=lambda line: line.middle):
        first = rows[-1][0] if rows else None
        if first and line.middle - first.middle < min(line.height, first.height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row) for row in rows]


def _columns(rows: list[list[_Placed]], start: int) -> tuple[int, float | None]:
    """The end of the block that begins at this row, and where its second column starts, if any."""
    nearby = [line for row in rows[start : start + 2] for line in row]
    for gutter in sorted(line.left - line.height / 4 for line in nearby)[1:]:
        left: list[_Placed] = []
        right: list[_Placed] = []
        stop = start
        while stop < len(rows) and not any(each.left < gutter < each.right for each in rows[stop]):
            for line in rows[stop]:
                (left if line.left < gutter else right).append(line)
            stop += 1
        if _is_prose(left) and _is_prose(right):
            return stop, gutter
    return start + 1, None


def _is_prose(lines: list[_Placed]) -> bool:
    shapes = [(line.right - line.left) / line.height for line in lines]
    return len(shapes) >= LEAST_COLUMN_LINES and median(shapes) >= PROSE
