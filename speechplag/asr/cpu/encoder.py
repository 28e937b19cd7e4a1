"""Writes Whisper's encoder as an OpenVINO graph."""

import numpy as np

from speechplag.asr.checkpoint import HEAD_WIDTH
from speechplag.asr.cpu.layers import Layers, in_steps, step_for
from speechplag.asr.cpu.merging import merge, sizes
from speechplag.asr.runtime import Node, ops, ov


def encoder_graph(layers: Layers) -> ov.Model:
    """From a spectrogram to the rows' edges, and each decoder layer's keys and values with their scales.

    The other inputs are each row's own position, the rows' edges (`padding.py`) and `merged_lengths`.
    """
    config = layers.weights.config
    inputs = [
        ops.parameter([1, config.mels, -1], np.float32),
        *(ops.parameter([length], np.int32) for length in (-1, -1, config.encoder_layers)),
    ]
    mel, positions, edges, lengths = inputs
    rows = _embed(layers, mel, positions)
    for i in range(config.encoder_layers):
        # This makes attention count a row for all of its positions.
        bias = ops.reshape(ops.log(sizes(edges)), [1, 1, 1, -1], False)
        state = _layer(layers, layers.from_rows(rows), bias, f"encoder.layers.{i}")
        rows, edges = merge(layers.to_rows(state), edges, ops.gather(lengths, i, 0), i)
    return ov.Model([edges, *_keys_and_values(layers, layers.from_rows(rows))], inputs)


def _embed(layers: Layers, mel: Node, positions: Node) -> Node:
    weights = layers.weights
    x = ops.convolution(mel, ops.constant(weights["encoder.conv1.weight"]), [1], [1], [1], [1])
    x = ops.gelu(ops.add(x, weights["encoder.conv1.bias"][None, :, None]), "erf")
    step = step_for(x, [1, 2])
    x = layers.quantized(ops.divide(x, step), 1)
    x = ops.convolution(x, layers.constant(weights["encoder.conv2.weight"]), [2], [1], [1], [1])
    x = ops.gelu(ops.add(ops.multiply(x, step), weights["encoder.conv2.bias"][None, :, None]), "erf")
    x = ops.squeeze(ops.transpose(x, [0, 2, 1]), [0])
    x = ops.add(x, ops.gather(ops.constant(weights["encoder.embed_positions.weight"]), positions, 0))
    return ops.matmul(x, ops.constant(layers.rotation), False, True)


def _layer(layers: Layers, state: Node, bias: Node, name: str) -> Node:
    width, normal = layers.weights.config.width, layers.normalize(state)
    parts = (layers.folded(f"{name}.self_attn_layer_norm", f"{name}.self_attn.{part}_proj") for part in "qkv")
    query, key, value = (_by_head(layers.to_rows(layers.read(normal, part)), width) for part in parts)
    mixed = ops.scaled_dot_product_attention(query, key, value, bias)
    mixed = layers.from_rows(ops.reshape(ops.transpose(mixed, [0, 2, 1, 3]), [-1, width], False))
    return layers.feed_forward(layers.write(state, mixed, f"{name}.self_attn.out_proj"), name)


def _by_head(rows: Node, width: int) -> Node:
    return ops.transpose(ops.reshape(rows, [1, -1, width // HEAD_WIDTH, HEAD_WIDTH], False), [0, 2, 1, 3])


def _keys_and_values(layers: Layers, state: Node) -> list[Node]:
    """For each decoder layer, (channels, positions) in 8 bits, and each channel's scale."""
    normal, outputs = layers.normalize(state), []
    for i in range(layers.weights.config.decoder_layers):
        name = f"decoder.layers.{i}.encoder_attn"
        layer = layers.folded("encoder.layer_norm", f"{name}.k_proj", f"{name}.v_proj")
        # A constant in the keys makes no difference.
        layer.bias[: len(layer.bias) // 2] = 0
        channels = layers.to_columns(layers.read(normal, layer))
        step = step_for(channels, [1])
        outputs += [ops.convert(in_steps(ops.divide(channels, step), 1), "i8"), step]
    return outputs
