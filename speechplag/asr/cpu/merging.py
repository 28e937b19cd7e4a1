"""Merges neighbouring positions that have become alike, so that later layers and the decoder have fewer.

Whisper describes 20 ms in a position, and most sounds of speech last several times as long. So after each
layer the most similar pairs of rows become one, which attention counts for both, as in `padding.py`.
This is token merging (ToMe) among neighbours. Row i stands for positions `edges[i]` to `edges[i + 1]`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from speechplag.asr.checkpoint import POSITIONS
from speechplag.asr.runtime import Node, ops

#: The share of rows that is left after the last layer.
_LAST_SHARE = 0.4
# OpenVINO keeps compiled code for each length that it meets.
_LENGTH_STEP = 32
# Rows that stand for more positions than this are silence, and merge as readily as if they did not.
_HEAVIEST = np.float32(4)
_NEVER = np.float32(1e9)


def merged_lengths(rows: int, layers: int) -> NDArray[np.int32]:
    """How many of these rows are left after each layer. Most go early, where that saves most."""
    lengths = [rows]
    for layer in range(1, layers + 1):
        share = _LAST_SHARE + (1 - _LAST_SHARE) * (1 - layer / layers) ** 2.5
        fewest = max(share * rows, lengths[-1] / 2 + 1)
        lengths.append(min(lengths[-1], math.ceil(fewest / _LENGTH_STEP) * _LENGTH_STEP))
    return np.array(lengths[1:], np.int32)


def sizes(edges: Node) -> Node:
    """How many positions each row stands for."""
    before, after = _neighbours(edges)
    return ops.convert(ops.subtract(after, before), "f32")


def merge(rows: Node, edges: Node, length: Node, layer: int) -> tuple[Node, Node]:
    """`length` rows and their edges. The pairs start at even and odd rows by turns, so none overlap."""
    size = sizes(edges)
    distances = ops.squared_difference(*_neighbours(ops.mvn(rows, np.array([-1]), True, 1e-5, "inside_sqrt")))
    one, other = _neighbours(ops.minimum(size, _HEAVIEST))
    # Ward's criterion: how much a merger adds to the squared error.
    costs = ops.multiply(
        ops.reduce_sum(distances, [1]), ops.divide(ops.multiply(one, other), ops.add(one, other))
    )
    barred = ops.constant(np.arange(layer, layer + POSITIONS, dtype=np.float32) % 2 * _NEVER)
    costs = ops.add(costs, ops.slice(barred, [0], ops.shape_of(costs), [1]))
    end = ops.constant(np.array([_NEVER]))
    cuts = ops.topk(ops.concat([end, costs, end], 0), ops.add(length, np.int32(1)), 0, "max", "index").output(
        1
    )
    first, following = _neighbours(cuts)
    pair = (first, ops.subtract(following, np.int32(1)))
    one, other = (ops.unsqueeze(ops.gather(size, chosen, 0), [1]) for chosen in pair)
    low, high = (ops.gather(rows, chosen, 0) for chosen in pair)
    mean = ops.add(low, ops.multiply(ops.subtract(high, low), ops.divide(other, ops.add(one, other))))
    return mean, ops.gather(edges, cuts, 0)


def _neighbours(x: Node) -> tuple[Node, Node]:
    """All but the last, and all but the first."""
    return ops.slice(x, [0], [-1], [1]), ops.slice(x, [1], [np.iinfo(np.int32).max], [1])
