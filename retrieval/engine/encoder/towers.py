"""The image and text towers as ONNX graphs."""

from collections.abc import Sequence

import numpy as np

from retrieval.engine.arrays import Floats
from retrieval.engine.encoder.merging import Merger
from retrieval.engine.encoder.transformer import Transformer

HEAD = "vision_model.head"


def image_tower(net: Transformer, merges: Sequence[int] = ()) -> dict[str, str]:
    """From `input`, one row of pixels per patch, to `pooled` (1, width), `patches`, `parts`."""
    graph, sizes, weights = net.graph, net.sizes, net.weights
    pixels = graph.input("input", (sizes.patches, 3 * sizes.patch_side**2))
    name = "vision_model.embeddings"
    filters = weights(f"{name}.patch_embedding.weight").reshape(sizes.width, -1).T
    offsets = weights(f"{name}.patch_embedding.bias") + weights(f"{name}.position_embedding.weight")
    merger = Merger(graph, sizes) if merges else None
    tokens = net.layers("vision_model", graph.op("Gemm", pixels, filters, offsets), merger, merges)
    tokens = net.norm("vision_model.post_layernorm", tokens)
    patches = merger.per_patch(tokens) if merger else tokens
    return {
        "pooled": _pool_whole(net.in_fp32(), tokens, merger),
        "patches": patches,
        "parts": _pool_parts(net, patches),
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


def _pool_whole(net: Transformer, tokens: str, merger: Merger | None) -> str:
    op, sizes = net.graph.op, net.sizes
    logits = op("Gemm", _probes(net), tokens, transB=1)
    if merger:
        logits = op("Add", logits, merger.attention_bias())
    mixed = op("MatMul", op("Softmax", logits), tokens)
    return _project(net, op("Reshape", mixed, [sizes.heads, 1, sizes.width]))


def _pool_parts(net: Transformer, patches: str) -> str:
    """The same head on each part's patches alone, which puts the part in the space of texts."""
    op, side = net.graph.op, net.sizes.parts_side
    squares = np.arange(net.sizes.patches).reshape(side, 2, side, 2).transpose(0, 2, 1, 3)
    grouped = op("Gather", patches, squares.reshape(-1, 4))
    attention = op("Softmax", op("MatMul", grouped, _probes(net).T), axis=1)
    mixed = op("MatMul", op("Transpose", attention, perm=[0, 2, 1]), grouped)
    return _project(net, op("Transpose", mixed, perm=[1, 0, 2]))


def _probes(net: Transformer) -> Floats:
    """(heads, width). The head's one query is a constant, so keys need no projecting."""
    sizes = net.sizes
    to_query, to_keys, _ = np.split(net.weights(f"{HEAD}.attention.in_proj_weight"), 3)
    query_bias = np.split(net.weights(f"{HEAD}.attention.in_proj_bias"), 3)[0]
    # float64 hides the rounding differences between machines' BLAS.
    query = to_query.astype(np.float64) @ net.weights(f"{HEAD}.probe").ravel() + query_bias
    probes = (query[:, None] * to_keys).reshape(sizes.heads, sizes.head_width, sizes.width)
    return np.asarray(probes.sum(axis=1) * sizes.head_width**-0.5)


def _project(net: Transformer, mixed: str) -> str:
    """From the tokens that each head attended to, (heads, count, width), to (count, width)."""
    op, sizes = net.graph.op, net.sizes
    to_values = np.split(net.weights(f"{HEAD}.attention.in_proj_weight"), 3)[2]
    value_bias = np.split(net.weights(f"{HEAD}.attention.in_proj_bias"), 3)[2]
    by_head = to_values.reshape(sizes.heads, sizes.head_width, sizes.width).transpose(0, 2, 1)
    values = op("Transpose", op("MatMul", mixed, by_head), perm=[1, 0, 2])
    values = op("Add", op("Reshape", values, [-1, sizes.width]), value_bias)
    pooled = net.linear([f"{HEAD}.attention.out_proj"], values)
    return net.feed_forward(f"{HEAD}.layernorm", f"{HEAD}.mlp", pooled)
