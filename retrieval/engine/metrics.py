"""Measures of a ranking. `hits` says, in rank order, which results are relevant."""

import math

import numpy as np

from retrieval.engine.arrays import Floats, Mask

LUCK = 0.05
RECALL_LEVELS = np.linspace(0, 1, 11)


def precision_by_rank(hits: Mask) -> Floats:
    return np.asarray(hits.cumsum() / np.arange(1, len(hits) + 1))


def average_precision(hits: Mask, relevant: int) -> float:
    """`relevant` counts all relevant photos, so those never found count as zero."""
    return float(precision_by_rank(hits)[hits].sum() / relevant)


def precision_recall_curve(hits: Mask, relevant: int) -> Floats:
    """At each of RECALL_LEVELS, the best precision at that recall or more."""
    reached = hits.cumsum() / relevant >= RECALL_LEVELS[:, None] - 1e-9
    return np.asarray((precision_by_rank(hits) * reached).max(axis=1, initial=0))


def confidence_interval(values: Floats, seed: int) -> tuple[float, float]:
    """95% for the mean, by the percentile bootstrap."""
    means = np.random.default_rng(seed).choice(values, (1000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def is_better(ours: Mask, theirs: Mask, truth: Mask) -> bool:
    """Whether our answers beat theirs by more than luck would, by a one-sided sign test."""
    wins = int(np.count_nonzero((ours == truth) & (theirs != truth)))
    disputed = int(np.count_nonzero(ours != theirs))
    as_lucky = sum(math.comb(disputed, count) for count in range(wins, disputed + 1))
    return bool(as_lucky / 2**disputed < LUCK)
