"""A stretch of time, and which days are in it."""

from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
from numpy.typing import NDArray

# The calendar repeats after 400 years.
CYCLE_DAYS = 146_097


@dataclass(frozen=True)
class Span:
    first: date
    last: date  # inclusive


@dataclass(frozen=True)
class Period:
    label: str  # English. Read again on any later day, it gives the same period.
    north: Span
    south: Span  # Only a season differs.
    is_yearly: bool = False  # If so, the spans' years mean nothing.

    def covers(
        self, days: NDArray[np.datetime64], southern: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        """Whether each day is in it, given which were spent south of the equator. NaT is not."""
        days = days.astype("datetime64[D]", copy=False)
        numbers = days.view(np.int64)
        keys = _days_of_year()[numbers % CYCLE_DAYS] if self.is_yearly else numbers

        def within(span: Span) -> NDArray[np.bool_]:
            ends = np.array([span.first, span.last], "datetime64[D]").view(np.int64)
            first, last = _days_of_year()[ends % CYCLE_DAYS] if self.is_yearly else ends
            combine = np.logical_or if self.is_yearly and first > last else np.logical_and
            return np.asarray(combine(keys >= first, keys <= last))

        inside = within(self.north)
        if self.south != self.north:
            inside = (inside & ~southern) | (within(self.south) & southern)
        return inside & ~np.isnat(days)


@cache
def _days_of_year() -> NDArray[np.int16]:
    """The month and day, as one number, of each day from 1970. Converting dates is far slower."""
    days = np.arange(CYCLE_DAYS).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return np.asarray(months.view(np.int64) % 12 * 31 + (days - months).view(np.int64), np.int16)
