"""The image and text towers as ONNX graphs."""

from collections.abc import Sequence

import numpy as np

from retrieval.engine.encoder.merging import Merger
from retrieval.engine.encoder.spec import HEAD_WIDTH, HEADS, PATCH_SIDE, PATCHES, TEXT_LENGTH, WIDTH
from retrieval.engine.encoder.transformer import Transformer


def image_tower(net: Transformer, merges: Sequence[int] = ()) -> dict[str, str]:
    """From `input`, one row of pixels per patch, to `pooled` (1, WIDTH) and `patches`."""
    graph, weights = net.graph, net.weights
    pixels = graph.input("input", (PATCHES, 3 * PATCH_SIDE**2))
    name = "vision_model.embeddings"
    filters = weights(f"{name}.patch_embedding.weight").reshape(WIDTH, -1).T
    offsets = weights(f"{name}.patch_embedding.bias") + weights(f"{name}.position_embedding.weight")
    merger = Merger(graph, PATCHES) if merges else None
    tokens = net.layers("vision_model", graph.op("Gemm", pixels, filters, offsets), merger, merges)
    tokens = net.norm("vision_model.post_layernorm", tokens)
    return {
        "pooled": _attention_pool(Transformer(graph, weights, peaks=None), tokens, merger),
        "patches": merger.per_patch(tokens) if merger else tokens,
    }


def text_tower(net: Transformer) -> dict[str, str]:
    """From `input`, rows of the token table, to `pooled` (1, WIDTH)."""
    graph = net.graph
    positions = net.weights("text_model.embeddings.position_embedding.weight")
    tokens = graph.op("Add", graph.input("input", (TEXT_LENGTH, WIDTH)), positions)
    last = graph.op("Gather", net.layers("text_model", tokens), [TEXT_LENGTH - 1])
    head = Transformer(graph, net.weights, peaks=None)
    return {
        "pooled": head.linear(["text_model.head"], head.norm("text_model.final_layer_norm", last))
    }


def _attention_pool(net: Transformer, tokens: str, merger: Merger | None) -> str:
    """One learnt query attends to all tokens. It is a constant, so keys need no projecting."""
    op, name = net.graph.op, "vision_model.head"
    to_query, to_keys, to_values = np.split(net.weights(f"{name}.attention.in_proj_weight"), 3)
    query_bias, _, value_bias = np.split(net.weights(f"{name}.attention.in_proj_bias"), 3)
    # float64 hides the rounding differences between machines' BLAS.
    query = to_query.astype(np.float64) @ net.weights(f"{name}.probe").ravel() + query_bias
    probes = (query[:, None] * to_keys).reshape(HEADS, HEAD_WIDTH, WIDTH).sum(axis=1)
    logits = op("Gemm", probes * HEAD_WIDTH**-0.5, tokens, transB=1)
    if merger:
        logits = op("Add", logits, merger.attention_bias())
    mixed = op("Reshape", op("MatMul", op("Softmax", logits), tokens), [HEADS, 1, WIDTH])
    values = op("MatMul", mixed, to_values.reshape(HEADS, HEAD_WIDTH, WIDTH).transpose(0, 2, 1))
    values = op("Add", op("Reshape", values, [1, WIDTH]), value_bias)
    pooled = net.linear([f"{name}.attention.out_proj"], values)
    return net.feed_forward(f"{name}.layernorm", f"{name}.mlp", pooled)
