"""The cues of a search's examples: one for those that are whole pictures, and one for each box."""

import numpy as np

from retrieval.engine.arrays import unit
from retrieval.engine.parts import Box
from retrieval.engine.ranking import examples
from retrieval.engine.ranking.best_part import Boxed, LikePart
from retrieval.engine.ranking.cue import Cue
from retrieval.engine.space import Points, typical_space
from retrieval.search.draft import Draft
from retrieval.search.example_signatures import ExampleSignatures, part_under


def cues_for(draft: Draft, own: ExampleSignatures, points: Points) -> list[Cue]:
    """Parts hold only meaning, so under pinned weights a box is an example like any other."""
    shares = draft.pins(points).shares()
    boxes = {-each.pk: (each.source_id or 0, Box(**each.box)) for each in own.images if each.box}
    if draft.weights or not points.vectors.has("semantic").all():
        boxes = {}
    cues: list[Cue] = []
    if len(plain := points.take(~np.isin(points.ids, list(boxes)))):
        cues.append(examples.Examples(plain, shares))
    usual = typical_space(draft.scope.space.recipe).mean_of("semantic")
    for image, (source, box) in boxes.items():
        crop = points.take(points.ids == image)
        under = part_under(source, box.cover(draft.scope.space.profile.sizes.parts_side))
        # The crop alone is sharper, and the parts under the box know what it is a part of.
        part = LikePart(unit(unit(crop.vectors.semantic[0] - usual) + under), draft.scope)
        cues.append(Boxed(examples.Examples(crop, shares), part, box.width * box.height))
    return cues
