"""Writes Whisper's decoder as OpenVINO graphs. It is cut wherever `attention.py` attends."""

from collections.abc import Iterator

from speechplag.asr.cpu.layers import Layers, Linear
from speechplag.asr.runtime import Node, ov


def decoder_graphs(layers: Layers) -> Iterator[ov.Model]:
    """In order of use. Each takes the state and the last attention's result; the first, the state alone.

    The others return the new state, and what the next attention needs or, in the end, the logits.
    """
    names = [f"decoder.layers.{i}" for i in range(layers.weights.config.decoder_layers)]
    rows = layers.parameter()
    first = layers.read(layers.normalize(layers.from_rows(rows)), _query_key_value(layers, names[0]))
    yield ov.Model([layers.to_rows(first)], [rows])
    for name, following in zip(names, [*names[1:], None], strict=True):
        query = layers.folded(f"{name}.encoder_attn_layer_norm", f"{name}.encoder_attn.q_proj")
        inputs, state = _after_attention(layers, f"{name}.self_attn")
        yield _graph(layers, inputs, state, query)
        inputs, state = _after_attention(layers, f"{name}.encoder_attn")
        last = _query_key_value(layers, following) if following else _logits(layers)
        yield _graph(layers, inputs, layers.feed_forward(state, name), last)


def _after_attention(layers: Layers, name: str) -> tuple[list[Node], Node]:
    inputs = [layers.parameter(), layers.parameter()]
    state, mixed = map(layers.from_rows, inputs)
    return inputs, layers.write(state, mixed, f"{name}.out_proj")


def _graph(layers: Layers, inputs: list[Node], state: Node, last: Linear) -> ov.Model:
    outputs = [state, layers.read(layers.normalize(state), last)]
    return ov.Model([layers.to_rows(output) for output in outputs], inputs)


def _query_key_value(layers: Layers, name: str) -> Linear:
    return layers.folded(f"{name}.self_attn_layer_norm", *(f"{name}.self_attn.{part}_proj" for part in "qkv"))


def _logits(layers: Layers) -> Linear:
    matrix, bias = layers.folded("decoder.layer_norm", "decoder.embed_tokens")
    # What all tokens have in common changes no probability, and would only use up range.
    return Linear(matrix - matrix.mean(axis=0), bias)
