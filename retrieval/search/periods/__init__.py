"""Finds a stretch of time in a sentence, as people write one in English or their own language."""

from retrieval.search.periods.finding import Found, find, read
from retrieval.search.periods.period import Period, Span

__all__ = ["Found", "Period", "Span", "find", "read"]
