"""How much of the exact top 20 a search through the index returns."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.contrib.auth.models import User

from retrieval.engine.arrays import Floats, Ints, Mask, best_first
from retrieval.engine.components import COMPONENTS
from retrieval.engine.index.probe import Probe
from retrieval.engine.ranking.cue import AllOf, total
from retrieval.engine.ranking.ranker import Ranker
from retrieval.search import planning
from retrieval.search.query import Query
from retrieval.search.results import Results
from retrieval.search.scope import Scope
from retrieval.store import signatures

TOP = 20
TEXTS = [
    "a red bus",
    "a dog in the snow",
    "sunset",
    "food on a table",
    "an old building",
    "a boat",
    "flowers",
    "a chair",
]


class ExactScope:
    """A scope whose candidates are the best by every photo's full score."""

    def __init__(self, scope: Scope, scores: Floats) -> None:
        self.space = scope.space
        self.sample = scope.sample
        self.points = scope.points
        self.parts = scope.parts
        self.things = scope.things
        self.scores = scores

    def nearest(self, probe: Probe, allowed: Mask, count: int) -> Ints:
        ids = np.flatnonzero(allowed)
        return ids[best_first(self.scores[ids], count)]

    around = nearest


def _thumbed(user: User, photo: int, component: str) -> tuple[Query, dict[int, bool]]:
    """Up for the half of the first page that is closest to the example in one component."""
    found = Results(user, query := Query(examples=[photo]))
    page = found.draft.scope.points(np.array([hit.photo for hit in found.page(0, TOP).hits]))
    closeness = page.closeness(found.draft.examples)[list(COMPONENTS).index(component), :, 0]
    return query, dict(
        zip(page.ids.tolist(), (closeness > np.median(closeness)).tolist(), strict=True)
    )


def measure(
    user: User, ids: list[int], variants: Mapping[str, dict[str, Any]], count: int
) -> dict[str, float]:
    examples = random.Random(2).sample(ids, count)
    cases: list[tuple[str, Query, dict[int, bool]]] = [
        (f"by example{name}", Query(examples=[photo], **more), {})
        for name, more in variants.items()
        for photo in examples
    ]
    cases += [("by words", Query(text=text), {}) for text in TEXTS]
    cases += [
        (f"after 20 thumbs that favour {name}", *_thumbed(user, photo, component))
        for name, component in {"a colour": "colour", "the subject": "semantic"}.items()
        for photo in examples
    ]
    served = [Results(user, query, thumbs) for _, query, thumbs in cases]
    drafts = [planning.resolve(user, query, thumbs) for _, query, thumbs in cases]
    plans, scope = [planning.plan(draft, "default") for draft in drafts], drafts[0].scope
    cues = [
        found.ranker.cue if found.thumbs else AllOf(plan.cues, scope.space)
        for found, plan in zip(served, plans, strict=True)
    ]
    scores = np.zeros((len(cases), len(scope.members)), np.float32)
    for vectors in signatures.vector_batches(np.flatnonzero(scope.members)):
        points = scope.space.place(vectors)
        for own, cue, plan in zip(scores, cues, plans, strict=True):
            wanted = plan.allowed[points.ids]
            some = points.take(wanted) if wanted.mean() < 0.5 else points
            own[some.ids] = total(cue.contributions(some), len(some))

    shares: dict[str, list[float]] = {}
    for (name, _, thumbs), found, plan, own in zip(cases, served, plans, scores, strict=True):
        if thumbs:  # The same fitted model, on every photo.
            exact = set(
                ExactScope(scope, own)
                .nearest(Probe.indifferent(scope.space), found.ranker.allowed, TOP)
                .tolist()
            )
        else:
            exact = {hit.photo for hit in Ranker(ExactScope(scope, own), plan).hits(0, TOP)}
        shares.setdefault(f"Overlap, {name}", []).append(
            len(exact & {hit.photo for hit in found.page(0, TOP).hits}) / TOP
        )
    return {name: float(np.mean(values)) for name, values in shares.items()}
