"""Writes Whisper's decoder as OpenVINO graphs with 8-bit weights.

It is cut wherever it attends, because `attention.py` does that part.
"""

from collections.abc import Iterator

import numpy as np

from speechplag.asr.checkpoint import Checkpoint, Floats
from speechplag.asr.runtime import Node, ops, ov


def decoder_graphs(weights: Checkpoint) -> Iterator[ov.Model]:
    """In order of use. Each takes the state and the last attention's result; the first, the state alone.

    Those in the middle return the new state and what the next attention needs. The last returns logits.
    """
    layers = [_Layer(weights, f"decoder.layers.{i}") for i in range(weights.config.decoder_layers)]

    def rows() -> Node:
        return ops.parameter([-1, weights.config.width], np.float32)

    state = rows()
    yield ov.Model([layers[0].query_key_value(state)], [state])
    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        state, mixed = rows(), rows()
        x = ops.add(state, layer.linear(mixed, "self_attn.out_proj"))
        query = layer.linear(layer.norm(x, "encoder_attn_layer_norm"), "encoder_attn.q_proj")
        yield ov.Model([x, query], [state, mixed])

        state, mixed = rows(), rows()
        x = ops.add(state, layer.linear(ops.add(mixed, layer.value_constant()), "encoder_attn.out_proj"))
        hidden = ops.gelu(layer.linear(layer.norm(x, "final_layer_norm"), "fc1"), "erf")
        x = ops.add(x, layer.linear(hidden, "fc2"))
        if following:
            yield ov.Model([x, following.query_key_value(x)], [state, mixed])
        else:
            top = _Layer(weights, "decoder")
            yield ov.Model([top.linear(top.norm(x, "layer_norm"), "embed_tokens")], [state, mixed])


class _Layer:
    def __init__(self, weights: Checkpoint, prefix: str) -> None:
        self._weights, self._prefix = weights, prefix

    def norm(self, x: Node, name: str) -> Node:
        x = ops.mvn(x, np.array([-1]), True, 1e-5, "inside_sqrt")
        return ops.add(ops.multiply(x, self._weight(name)), self._bias(name))

    def linear(self, x: Node, *names: str) -> Node:
        product = ops.matmul(x, _in_8_bits(np.vstack([self._weight(name) for name in names])), False, True)
        return ops.add(product, np.concatenate([self._bias(name) for name in names]))

    def query_key_value(self, x: Node) -> Node:
        names = (f"self_attn.{part}_proj" for part in "qkv")
        return self.linear(self.norm(x, "self_attn_layer_norm"), *names)

    def value_constant(self) -> Floats:
        """What the encoder left out of the values. Attention weights sum to 1, so it can be added last."""
        name = "encoder_attn.v_proj"
        return self._bias(name) + self._weight(name) @ self._weights.bias("encoder.layer_norm")

    def _weight(self, name: str) -> Floats:
        return self._weights[f"{self._prefix}.{name}.weight"]

    def _bias(self, name: str) -> Floats:
        return self._weights.bias(f"{self._prefix}.{name}")


def _in_8_bits(matrix: Floats) -> Node:
    """The pattern that OpenVINO keeps compressed in memory and expands as it multiplies."""
    low = np.minimum(matrix.min(axis=1, keepdims=True), 0)
    step = (np.maximum(matrix.max(axis=1, keepdims=True), 0) - low) / 255 + 1e-12
    zero = np.rint(-low / step)
    codes = np.clip(np.rint(matrix / step) + zero, 0, 255)
    codes, zero = (ops.convert(ops.constant(part.astype(np.uint8)), "f32") for part in (codes, zero))
    return ops.multiply(ops.subtract(codes, zero), step)
