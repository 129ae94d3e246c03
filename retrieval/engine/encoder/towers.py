"""The image and text towers as ONNX graphs."""

from collections.abc import Sequence

import numpy as np

from retrieval.engine.encoder.merging import Merger
from retrieval.engine.encoder.transformer import Transformer


def image_tower(net: Transformer, merges: Sequence[int] = ()) -> dict[str, str]:
    """From `input`, one row of pixels per patch, to `pooled` (1, width) and `patches`."""
    graph, sizes, weights = net.graph, net.sizes, net.weights
    pixels = graph.input("input", (sizes.patches, 3 * sizes.patch_side**2))
    name = "vision_model.embeddings"
    filters = weights(f"{name}.patch_embedding.weight").reshape(sizes.width, -1).T
    offsets = weights(f"{name}.patch_embedding.bias") + weights(f"{name}.position_embedding.weight")
    merger = Merger(graph, sizes) if merges else None
    tokens = net.layers("vision_model", graph.op("Gemm", pixels, filters, offsets), merger, merges)
    tokens = net.norm("vision_model.post_layernorm", tokens)
    return {
        "pooled": _attention_pool(net.in_fp32(), tokens, merger),
        "patches": merger.per_patch(tokens) if merger else tokens,
    }


def text_tower(net: Transformer) -> dict[str, str]:
    """From `input`, rows of the token table, to `pooled` (1, width)."""
    graph, sizes = net.graph, net.sizes
    positions = net.weights("text_model.embeddings.position_embedding.weight")
    tokens = graph.op("Add", graph.input("input", (sizes.text_length, sizes.width)), positions)
    last = graph.op("Gather", net.layers("text_model", tokens), [sizes.text_length - 1])
    head = net.in_fp32()
    return {
        "pooled": head.linear(["text_model.head"], head.norm("text_model.final_layer_norm", last))
    }


def _attention_pool(net: Transformer, tokens: str, merger: Merger | None) -> str:
    """One learnt query attends to all tokens. It is a constant, so keys need no projecting."""
    op, sizes = net.graph.op, net.sizes
    name = "vision_model.head"
    to_query, to_keys, to_values = np.split(net.weights(f"{name}.attention.in_proj_weight"), 3)
    query_bias, _, value_bias = np.split(net.weights(f"{name}.attention.in_proj_bias"), 3)
    # float64 hides the rounding differences between machines' BLAS.
    query = to_query.astype(np.float64) @ net.weights(f"{name}.probe").ravel() + query_bias
    probes = (
        (query[:, None] * to_keys).reshape(sizes.heads, sizes.head_width, sizes.width).sum(axis=1)
    )
    logits = op("Gemm", probes * sizes.head_width**-0.5, tokens, transB=1)
    if merger:
        logits = op("Add", logits, merger.attention_bias())
    mixed = op(
        "Reshape", op("MatMul", op("Softmax", logits), tokens), [sizes.heads, 1, sizes.width]
    )
    values = op(
        "MatMul",
        mixed,
        to_values.reshape(sizes.heads, sizes.head_width, sizes.width).transpose(0, 2, 1),
    )
    values = op("Add", op("Reshape", values, [1, sizes.width]), value_bias)
    pooled = net.linear([f"{name}.attention.out_proj"], values)
    return net.feed_forward(f"{name}.layernorm", f"{name}.mlp", pooled)
