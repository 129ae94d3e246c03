"""Token merging (Bolya et al., ToMe, 2023): near-identical patches are processed once."""

import numpy as np

from retrieval.engine.encoder.graph import Graph
from retrieval.engine.encoder_profiles.profile import Sizes


class Merger:
    """Merges tokens layer by layer, and remembers which patches each token stands for."""

    def __init__(self, graph: Graph, sizes: Sizes) -> None:
        self.graph = graph
        self.by_head = [-1, sizes.heads, sizes.head_width]
        self.count = count = sizes.patches
        self.sizes = graph.op("Identity", np.ones((count, 1), np.float32))
        self.token_of_patch = graph.op("Identity", np.arange(count))

    def attention_bias(self) -> str:
        """Lets a merged token draw the attention of all its patches. Shape (1, count)."""
        return self.graph.op("Reshape", self.graph.op("Log", self.sizes), [1, -1])

    def merge(self, tokens: str, keys: str, merges: int) -> str:
        """Fold the `merges` even tokens most like an odd token into that token."""
        op = self.graph.op
        staying, leaving, partners = self._match(keys, merges)
        left = self.count - merges
        places = op("ScatterElements", np.zeros(self.count, np.int64), staying, np.arange(left))
        targets = op("Gather", places, partners)
        places = op("ScatterElements", places, leaving, targets)

        # A matrix product sums the few leavers in a fixed order, where a scatter's threads race.
        receives = op("Equal", np.arange(left)[:, None], targets)
        incoming = op("Where", receives, op("Transpose", op("Gather", self.sizes, leaving)), 0.0)
        own = op("Gather", self.sizes, staying)
        self.sizes = op("Add", own, op("ReduceSum", incoming, [1]))
        self.token_of_patch = op("Gather", places, self.token_of_patch)
        self.count = left
        kept = op("Mul", op("Gather", tokens, staying), op("Div", own, self.sizes))
        return op("Gemm", op("Div", incoming, self.sizes), op("Gather", tokens, leaving), kept)

    def per_patch(self, tokens: str) -> str:
        return self.graph.op("Gather", tokens, self.token_of_patch)

    def _match(self, keys: str, merges: int) -> tuple[str, str, str]:
        """Positions of the tokens that stay, those that leave, and the leavers' partners."""
        op = self.graph.op
        even, odd = np.arange(0, self.count, 2), np.arange(1, self.count, 2)
        by_head = op("Reshape", keys, self.by_head)
        looks = op("LpNormalization", op("ReduceSum", by_head, [1], keepdims=0), axis=1)
        likeness = op("Gemm", op("Gather", looks, even), op("Gather", looks, odd), transB=1)
        best = op("ReduceMax", likeness, [1], keepdims=0)
        _, order = self.graph.ops("TopK", 2, best, [len(even)])
        chosen, others = self.graph.ops("Split", 2, order, [merges, len(even) - merges])
        partners = op("Gather", op("ArgMax", likeness, axis=1, keepdims=0), chosen)
        staying = op("Concat", op("Gather", even, others), odd, axis=0)
        return staying, op("Gather", even, chosen), op("Gather", odd, partners)
