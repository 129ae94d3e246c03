"""The transformer layers that both towers share, in fp32 or smoothed int8."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder import quantise
from retrieval.engine.encoder.graph import RUNTIME_DOMAIN, Graph
from retrieval.engine.encoder.merging import Merger
from retrieval.engine.encoder_profiles.profile import Sizes

NORM_EPSILON = 1e-6  # as in every SigLIP

Weights = Callable[[str], Floats]
Peaks = Mapping[str, Floats]


class Transformer:
    """Adds layers to `graph`. Tokens are (count, width): a photo never has batch mates.

    `peaks` holds each linear layer's largest input per channel. With it the layers are int8,
    without it fp32.
    """

    def __init__(self, graph: Graph, sizes: Sizes, weights: Weights, peaks: Peaks | None) -> None:
        self.graph = graph
        self.sizes = sizes
        self.weights = weights
        self.peaks = peaks
        self.linear_inputs: dict[str, str] = {}

    def in_fp32(self) -> "Transformer":
        return Transformer(self.graph, self.sizes, self.weights, peaks=None)

    def layers(
        self, tower: str, tokens: str, merger: Merger | None = None, merges: Sequence[int] = ()
    ) -> str:
        for layer in range(self.sizes.layers):
            name = f"{tower}.encoder.layers.{layer}"
            normed = self.norm(f"{name}.layer_norm1", tokens)
            projections = [f"{name}.self_attn.{part}_proj" for part in "qkv"]
            queries, keys, values = self.graph.ops(
                "Split", 3, self.linear(projections, normed), axis=1, num_outputs=3
            )
            mixed = self.attend(queries, keys, values, merger)
            tokens = self.graph.op(
                "Add", tokens, self.linear([f"{name}.self_attn.out_proj"], mixed)
            )
            if merger and merges[layer]:
                tokens = merger.merge(tokens, keys, merges[layer])
            tokens = self.feed_forward(f"{name}.layer_norm2", f"{name}.mlp", tokens)
        return tokens

    def norm(self, name: str, tokens: str) -> str:
        gain, bias = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.graph.op("LayerNormalization", tokens, gain, bias, epsilon=NORM_EPSILON)

    def attend(self, queries: str, keys: str, values: str, merger: Merger | None) -> str:
        op = self.graph.op

        def by_head(tokens: str, order: list[int]) -> str:
            return op(
                "Transpose",
                op("Reshape", tokens, [-1, self.sizes.heads, self.sizes.head_width]),
                perm=order,
            )

        logits = op("MatMul", by_head(queries, [1, 0, 2]), by_head(keys, [1, 2, 0]))
        logits = op("Mul", logits, self.sizes.head_width**-0.5)
        if merger:
            logits = op("Add", logits, merger.attention_bias())
        mixed = op("MatMul", op("Softmax", logits), by_head(values, [1, 0, 2]))
        return op("Reshape", op("Transpose", mixed, perm=[1, 0, 2]), [-1, self.sizes.width])

    def feed_forward(self, norm: str, name: str, tokens: str) -> str:
        hidden = self.linear([f"{name}.fc1"], self.norm(norm, tokens))
        hidden = self.graph.op("FastGelu", hidden, domain=RUNTIME_DOMAIN)
        return self.graph.op("Add", tokens, self.linear([f"{name}.fc2"], hidden, per_token=True))

    def linear(self, names: Sequence[str], tokens: str, per_token: bool = False) -> str:
        """The named layers on one input, side by side. `per_token` scales each token alone."""
        op = self.graph.op
        matrix = np.concatenate([self.weights(f"{name}.weight") for name in names]).T
        bias = np.concatenate([self.weights(f"{name}.bias") for name in names])
        self.linear_inputs[names[0]] = tokens
        if self.peaks is None:
            return op("Gemm", tokens, matrix, bias)

        factors = quantise.smoothing_factors(self.peaks[names[0]], matrix)
        integers, scales = quantise.to_int8(matrix * factors[:, None])
        tokens = op("Mul", tokens, 1 / factors)
        if not per_token:
            return op(
                "DynamicQuantizeMatMul", tokens, integers, scales, "", bias, domain=RUNTIME_DOMAIN
            )
        # A few tokens are huge in any channel, and would take the whole range for themselves.
        # A text's can be hugely negative too, which in a photo's makes little difference.
        sizes = op("Abs", tokens) if names[0].startswith("text_model") else tokens
        heights = op("Max", op("ReduceMax", sizes, [1]), 1e-2)
        tokens = op("Mul", tokens, op("Reciprocal", heights))
        product = op("DynamicQuantizeMatMul", tokens, integers, scales, domain=RUNTIME_DOMAIN)
        return op("Add", op("Mul", product, heights), bias)
