"""Methods side by side, and feedback strategies with a simulated user."""

from collections.abc import Callable
from typing import Any

import numpy as np

from retrieval.curation.evaluation.trial import CONTENDERS, Trial
from retrieval.engine import metrics
from retrieval.engine.arrays import Ints
from retrieval.search.query import Query

Step = Callable[[], object]

DEPTH = 400
RANKS_SHOWN = 50
WORST, WORST_RESULTS = 4, 7
ROUNDS, THUMBS_PER_ROUND = 3, 20


def method_figures(trial: Trial, name: str, queries: Ints, step: Step) -> dict[str, Any]:
    label, query = CONTENDERS[name]
    found, hits, findable = [], [], []
    for row in queries.tolist():
        step()
        found.append(trial.search(row, query, DEPTH))
        hits.append(trial.hits(row, found[-1], DEPTH))
        findable.append(min(int(trial.relevant_to(row).sum()), DEPTH))
    precisions = np.array([*map(metrics.average_precision, hits, findable)])
    by_rank = np.array([*map(metrics.precision_by_rank, hits)])
    classes, photos = trial.classes[queries], trial.truth.photos
    return {
        "name": name,
        "label": label,
        "map": precisions.mean(),
        "map_interval": metrics.confidence_interval(precisions, trial.seed),
        "precision_at_10": by_rank[:, 9].mean(),
        "precision_at_10_interval": metrics.confidence_interval(by_rank[:, 9], trial.seed),
        "precision_by_rank": by_rank.mean(axis=0)[:RANKS_SHOWN].tolist(),
        "precision_by_recall": np.mean(
            [*map(metrics.precision_recall_curve, hits, findable)], axis=0
        ).tolist(),
        "by_category": {
            trial.names[each]: precisions[classes == each].mean() for each in np.unique(classes)
        },
        "worst": [
            {
                "photo": int(photos[queries[index]]),
                "average_precision": precisions[index],
                "results": [
                    {"photo": int(photos[row]), "relevant": bool(hit)}
                    for row, hit in zip(found[index][:WORST_RESULTS], hits[index], strict=False)
                ],
            }
            for index in np.argsort(precisions, kind="stable")[:WORST]
        ],
    }


def feedback_figures(trial: Trial, strategy: str, queries: Ints, step: Step) -> dict[str, Any]:
    """The user gives each photo shown a thumb. After each page: the share found so far."""
    curves = []
    for row in queries.tolist():
        step()
        relevant, curve = trial.relevant_to(row), []
        thumbs: dict[int, bool] = {}
        for _ in range(ROUNDS + 1):
            shown = trial.search(row, Query(strategy=strategy), THUMBS_PER_ROUND, thumbs)
            thumbs |= {other: bool(relevant[other]) for other in shown.tolist()}
            curve.append(
                sum(thumbs.values()) / min(relevant.sum(), (ROUNDS + 1) * THUMBS_PER_ROUND)
            )
        curves.append(curve)
    return {
        "strategy": strategy,
        "found": np.mean(curves, axis=0).tolist(),
        "interval": metrics.confidence_interval(np.array(curves)[:, -1], trial.seed),
    }
