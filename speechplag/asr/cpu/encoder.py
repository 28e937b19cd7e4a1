"""Writes Whisper's encoder as an OpenVINO graph that multiplies mostly in 8 bits.

Whisper keeps huge values in a few channels, which ruins plain 8-bit arithmetic. So the state that runs
through the layers is held rotated. The rotation is folded into the weights, and changes nothing in exact
arithmetic; but after normalization each channel is now close to a standard normal variable, whatever the
sound. One fixed range fits them all, and no calibration audio is needed.
"""

import numpy as np

from speechplag.asr.checkpoint import HEAD_WIDTH, POSITIONS, Checkpoint, Floats
from speechplag.asr.runtime import Node, ops, ov

_STANDARD_DEVIATIONS = 4.0


def encoder_graph(weights: Checkpoint, weight_bits: int | None) -> ov.Model:
    """From a spectrogram to each decoder layer's keys and values in 8 bits, and their scales.

    The other inputs are the positions to keep and their attention bias: see `padding.py`.
    With `weight_bits=None` the layers multiply in floating point.
    """
    config = weights.config
    mel = x = ops.parameter([1, config.mels, 2 * POSITIONS], np.float32)
    kept, bias = ops.parameter([-1], np.int32), ops.parameter([1, 1, 1, -1], np.float32)
    for stride in (1, 2):
        x = ops.convolution(x, ops.constant(weights[f"encoder.conv{stride}.weight"]), [stride], [1], [1], [1])
        x = ops.gelu(ops.add(x, weights[f"encoder.conv{stride}.bias"][None, :, None]), "erf")
    x = ops.add(ops.transpose(x, [0, 2, 1]), weights["encoder.embed_positions.weight"][None])
    rotated = _Rotated(weights, weight_bits)
    x = ops.matmul(ops.gather(x, kept, 1), ops.constant(rotated.rotation), False, True)
    for i in range(config.encoder_layers):
        x = rotated.layer(x, bias, f"encoder.layers.{i}")
    normal = rotated.normalize(x)
    layers = [f"decoder.layers.{i}.encoder_attn" for i in range(config.decoder_layers)]
    outputs = [output for layer in layers for output in rotated.keys_and_values(normal, layer)]
    return ov.Model(outputs, [mel, kept, bias])


class _Rotated:
    """Whisper's layers, rewritten to read from and write to the rotated state."""

    def __init__(self, weights: Checkpoint, weight_bits: int | None) -> None:
        self._weights, self._bits = weights, weight_bits
        self.rotation = _rotation(weights.config.width)

    def layer(self, x: Node, bias: Node, name: str) -> Node:
        normal = self.normalize(x)
        query, key, value = (
            _by_head(self._read(normal, f"{name}.self_attn_layer_norm", f"{name}.self_attn.{part}_proj"))
            for part in "qkv"
        )
        mixed = ops.scaled_dot_product_attention(query, key, value, bias)
        mixed = ops.reshape(ops.transpose(mixed, [0, 2, 1, 3]), [0, 0, -1], True)
        x = ops.add(x, self._write(mixed, f"{name}.self_attn.out_proj"))
        hidden = self._read(self.normalize(x), f"{name}.final_layer_norm", f"{name}.fc1")
        return ops.add(x, self._write(ops.gelu(hidden, "erf"), f"{name}.fc2"))

    def normalize(self, x: Node) -> Node:
        x = ops.mvn(x, np.array([-1]), True, 1e-5, "inside_sqrt")
        return _in_steps(x, _STANDARD_DEVIATIONS / 127) if self._bits else x

    def keys_and_values(self, normal: Node, name: str) -> tuple[Node, Node]:
        """(channels, positions) in 8 bits, and each channel's scale.

        Constant terms are left out. The keys' make no difference, and the decoder adds the values'.
        """
        matrix = np.vstack([self._weights[f"{name}.{part}_proj.weight"] for part in "kv"])
        matrix = self._folded(matrix, "encoder.layer_norm")[None]
        # On the left of a product OpenVINO takes one scale for all rows, so each row's own comes after.
        peaks = np.abs(matrix).max(axis=2, keepdims=True) + np.float32(1e-12)
        channels = ops.matmul(self._constant(matrix / peaks, np.ones((), np.float32)), normal, False, True)
        step = ops.add(ops.reduce_max(ops.abs(channels), [2], True), np.float32(1e-6))
        step = ops.multiply(step, np.float32(1 / 126))
        return ops.convert(_in_steps(ops.divide(channels, step), 1), "i8"), ops.multiply(step, peaks)

    def _read(self, normal: Node, norm: str, name: str) -> Node:
        matrix = self._weights[f"{name}.weight"]
        bias = self._weights.bias(name) + matrix @ self._weights.bias(norm)
        matrix = self._folded(matrix, norm)
        peaks = np.abs(matrix).max(axis=1, keepdims=True) + np.float32(1e-12)
        return ops.add(ops.matmul(normal, self._constant(matrix, peaks), False, True), bias)

    def _write(self, x: Node, name: str) -> Node:
        matrix, bias = (
            self.rotation @ self._weights[f"{name}.weight"],
            self.rotation @ self._weights.bias(name),
        )
        return ops.add(ops.matmul(x, ops.constant(matrix), False, True), bias)

    def _folded(self, matrix: Floats, norm: str) -> Floats:
        matrix = (matrix * self._weights[f"{norm}.weight"]) @ self.rotation.T
        # The input's mean is zero, so a row's mean would only use up range.
        return matrix - matrix.mean(axis=1, keepdims=True)

    def _constant(self, matrix: Floats, peaks: Floats) -> Node:
        if not self._bits:
            return ops.constant(matrix)
        step = np.asarray(peaks / (2 ** (self._bits - 1) - 1), np.float32)
        return ops.multiply(ops.convert(ops.constant(np.rint(matrix / step).astype(np.int8)), "f32"), step)


def _by_head(x: Node) -> Node:
    return ops.transpose(ops.reshape(x, [0, 0, -1, HEAD_WIDTH], True), [0, 2, 1, 3])


def _in_steps(x: Node, step: float) -> Node:
    low, high = (ops.constant(np.float32(code * step)) for code in (-128, 127))
    return ops.fake_quantize(x, low, high, low, high, 256)


def _rotation(width: int) -> Floats:
    """A fixed random rotation about the all-ones axis: it leaves a vector's mean and variance as they are."""
    bases = np.random.RandomState(0).standard_normal((2, width, width))
    bases[:, :, 0] = 1
    first, second = (q * np.sign(np.diag(r)) for q, r in map(np.linalg.qr, bases))
    return (first @ second.T).astype(np.float32)
