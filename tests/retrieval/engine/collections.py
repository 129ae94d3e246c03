"""Made-up signatures with known structure."""

import numpy as np

from retrieval.engine.arrays import unit
from retrieval.engine.components import COMPONENTS
from retrieval.engine.encoder_profiles.base import PROFILE
from retrieval.engine.ranking.examples import Examples
from retrieval.engine.ranking.plan import Plan
from retrieval.engine.ranking.ranker import Ranker
from retrieval.engine.ranking.weights import Pins
from retrieval.engine.recipe import recipe_of
from retrieval.engine.signature import Vectors

GROUPS = 10
RECIPE = recipe_of(PROFILE)


def made_up(count, seed=0):
    """Per component, each photo is in one of ten groups. The learnt components share theirs."""
    random = np.random.default_rng(seed)
    values, groups, subject = (
        np.zeros((count, RECIPE.size), np.float16),
        {},
        random.integers(GROUPS, size=count),
    )
    for name, component in COMPONENTS.items():
        groups[name] = subject if component.learnt else random.integers(GROUPS, size=count)
        directions = random.normal(size=(GROUPS + 12, component.size_with(PROFILE)))
        part = directions[groups[name]] + random.normal(0, 0.25, (count, 12)) @ directions[GROUPS:]
        values[:, RECIPE.slices[name]] = (
            unit(part) ** 2 if component.rooted else unit(part) * (1 if name == "semantic" else 5)
        )
    return Vectors(
        RECIPE, np.arange(count), values, np.ones((count, len(COMPONENTS)), bool)
    ), groups


def ranker(collection, example=0, thumbs=None, pinned=None, allowed=None, **options):
    pins = Pins.of(pinned or {}, np.ones(len(COMPONENTS), bool))
    examples = collection.points(np.array([example]))
    allowed = np.ones(len(collection.sample), bool) if allowed is None else allowed.copy()
    allowed[example] = False
    return Ranker(
        collection,
        Plan([Examples(examples, pins.shares())], pins, examples, allowed, thumbs or {}, **options),
    )


def top(fitted, count=20):
    return [hit.photo for hit in fitted.hits(0, count)]
