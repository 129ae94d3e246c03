"""Turns a query into the engine's plan, with only what the user may see now.

It knows no way to ask: it only combines what the clauses return.
"""

from collections.abc import Mapping

from django.contrib.auth.models import User

from gallery import access
from retrieval.engine.arrays import Mask, resized
from retrieval.engine.parts import Box
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.ranking.plan import Plan
from retrieval.search.clauses.albums import Albums
from retrieval.search.draft import Draft, Terms
from retrieval.search.query import Query
from retrieval.search.scope import Scope
from retrieval.store.snapshots import Snapshot


def resolve(
    user: User, query: Query, thumbs: Mapping[int, bool], within: Mask | None = None
) -> Draft:
    snapshot = Snapshot()
    scope = Scope(snapshot, user, query.get(Albums).albums)
    thumbs = {photo: thumbs[photo] for photo in access.visible_ids(user, thumbs)}
    draft = Draft(user, snapshot, scope, query.ranking.weights, thumbs)
    if within is not None:
        draft.allowed &= resized(within, snapshot.size)
    for clause in query.clauses:
        draft.add(clause.resolve(draft))
    for name in query.unknown:
        notice = f"This search asks by “{name}”, which the site no longer offers."
        draft.add(Terms(mask=draft.nothing(), notices=[notice]))
    return draft


def plan(draft: Draft, strategy: str, boxes: Mapping[int, Box] = {}) -> Plan:
    allowed = draft.allowed
    if not (any(cue.attracts for cue in selecting_cues(draft)) or any(draft.thumbs.values())):
        for terms in draft.terms:
            if terms.mask_if_alone is not None:
                allowed = allowed & terms.mask_if_alone
    return Plan(
        cues=[cue for terms in draft.terms for cue in terms.cues],
        pins=draft.pins(),
        examples=draft.examples,
        allowed=allowed,
        thumbs=draft.thumbs,
        boxes=boxes,
        bands=[band for terms in draft.terms for band in terms.bands],
        strategy=strategy,
    )


def selecting_cues(draft: Draft) -> list[Cue]:
    """Those that say which photos match. Without any, or thumbs, all that the masks allow do."""
    return [cue for terms in draft.terms if not terms.only_orders for cue in terms.cues]
