"""Writes Whisper's linear layers as OpenVINO nodes that multiply in 8 bits.

Whisper keeps huge values in a few channels, which ruins plain 8-bit arithmetic. So the state that runs
through the layers is held rotated. The rotation is folded into the weights, and changes nothing in exact
arithmetic; but after normalization each channel is now close to a standard normal variable, whatever the
sound. One fixed range fits them all. Any other input is scaled row by row, so no calibration audio is needed.
"""

from typing import NamedTuple

import numpy as np

from speechplag.asr.checkpoint import Checkpoint, Floats
from speechplag.asr.runtime import Node, ops

_STANDARD_DEVIATIONS = 4.0


class Linear(NamedTuple):
    #: (outputs, inputs)
    matrix: Floats
    bias: Floats


class Layers:
    """Whisper's layers, rewritten to read from and write to the rotated state.

    They work on what `from_rows` returns, which has its channels on axis 1.
    With `weight_bits=None` the weights are still stored in 8 bits, but multiplied in floating point.
    """

    def __init__(self, weights: Checkpoint, weight_bits: int | None) -> None:
        self.weights, self._bits = weights, weight_bits
        self.rotation = _rotation(weights.config.width)
        # Without VNNI, OpenVINO's product of integer matrices is slower than that of floats, but its
        # convolution is twice as fast. So there the rows are the pixels of a picture, one pixel high.
        self._convolves = weight_bits == 7

    def parameter(self) -> Node:
        return ops.parameter([-1, self.weights.config.width], np.float32)

    def from_rows(self, rows: Node) -> Node:
        if not self._convolves:
            return rows
        return ops.transpose(ops.reshape(rows, [1, 1, -1, _channels(rows)], False), [0, 3, 1, 2])

    def to_rows(self, x: Node) -> Node:
        if not self._convolves:
            return x
        return ops.reshape(ops.transpose(x, [0, 2, 3, 1]), [-1, _channels(x)], False)

    def to_columns(self, x: Node) -> Node:
        return ops.reshape(x, [_channels(x), -1], False) if self._convolves else ops.transpose(x, [1, 0])

    def folded(self, norm: str, *names: str) -> Linear:
        """These layers side by side, with the gain and bias of the normalization before them."""
        matrix = np.vstack([self.weights[f"{name}.weight"] for name in names])
        bias = np.concatenate([self.weights.bias(name) for name in names]) + matrix @ self.weights.bias(norm)
        return Linear((matrix * self.weights[f"{norm}.weight"]) @ self.rotation.T, bias)

    def normalize(self, state: Node) -> Node:
        """The input of `folded` layers, in 8 bits."""
        # By rows: across a picture, the rounding of a row would depend on how many are beside it.
        normal = self.from_rows(ops.mvn(self.to_rows(state), np.array([-1]), True, 1e-5, "inside_sqrt"))
        return self.quantized(normal, _STANDARD_DEVIATIONS / 127)

    def read(self, normal: Node, layer: Linear) -> Node:
        return ops.add(self._product(normal, layer.matrix), self._by_channel(layer.bias))

    def write(self, state: Node, x: Node, name: str) -> Node:
        """The state, with this layer's result for `x` added."""
        layer = Linear(
            self.rotation @ self.weights[f"{name}.weight"], self.rotation @ self.weights.bias(name)
        )
        return ops.add(state, self.linear(x, layer))

    def feed_forward(self, state: Node, name: str) -> Node:
        hidden = self.read(self.normalize(state), self.folded(f"{name}.final_layer_norm", f"{name}.fc1"))
        return self.write(state, ops.gelu(hidden, "erf"), f"{name}.fc2")

    def linear(self, x: Node, layer: Linear) -> Node:
        """For an input of any range."""
        step = step_for(x, [1])
        product = self._product(self.quantized(ops.divide(x, step), 1), layer.matrix)
        return ops.add(ops.multiply(product, step), self._by_channel(layer.bias))

    def quantized(self, x: Node, step: float) -> Node:
        return in_steps(x, step) if self._bits else x

    def constant(self, matrix: Floats) -> Node:
        """Weights as integers, with a step for each output."""
        peaks = np.abs(matrix).max(axis=tuple(range(1, matrix.ndim)), keepdims=True) + np.float32(1e-12)
        step = peaks / (2 ** ((self._bits or 8) - 1) - 1)
        return ops.multiply(ops.convert(ops.constant(np.rint(matrix / step).astype(np.int8)), "f32"), step)

    def _product(self, x: Node, matrix: Floats) -> Node:
        if self._convolves:
            return ops.convolution(x, self.constant(matrix[:, :, None, None]), [1, 1], [0, 0], [0, 0], [1, 1])
        return ops.matmul(x, self.constant(matrix), False, True)

    def _by_channel(self, values: Floats) -> Floats:
        return values[None, :, None, None] if self._convolves else values[None]


def _channels(x: Node) -> int:
    return int(x.get_output_partial_shape(0)[1].get_length())


def step_for(x: Node, axes: list[int]) -> Node:
    """The step in which the values along these axes just fit 8 bits."""
    peak = ops.maximum(ops.reduce_max(x, axes, True), ops.negative(ops.reduce_min(x, axes, True)))
    return ops.multiply(ops.add(peak, np.float32(1e-6)), np.float32(1 / 126))


def in_steps(x: Node, step: float) -> Node:
    low, high = (ops.constant(np.float32(code * step)) for code in (-128, 127))
    return ops.fake_quantize(x, low, high, low, high, 256)


def _rotation(width: int) -> Floats:
    """A fixed random rotation about the all-ones axis, which also takes away a vector's mean.

    Every normalization would take that away, and nothing else reads the state.
    """
    bases = np.random.RandomState(0).standard_normal((2, width, width))
    bases[:, :, 0] = 1
    first, second = (q * np.sign(np.diag(r)) for q, r in map(np.linalg.qr, bases))
    return (first[:, 1:] @ second[:, 1:].T).astype(np.float32)
