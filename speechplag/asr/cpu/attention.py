"""The decoder's attention, one token a window.

This is bound by memory traffic: every token reads all of its window's keys and values. So the
cross-attention KV cache is kept in 8 bits and read once, in order, and no window is copied or padded when its
neighbours end.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from speechplag.asr.backend import Integers
from speechplag.asr.checkpoint import HEAD_WIDTH, Floats
from speechplag.numba_cache import check_cached_kernels

check_cached_kernels()

_kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
_SCALE = np.float32(HEAD_WIDTH**-0.5)


@_kernel
def _softmax(scores: Floats) -> None:
    """In place, in arithmetic that compiles to vector instructions, which a call to exp() does not."""
    bits = scores.view(np.int32)
    # Floats order like integers once the negative ones are turned over.
    top = np.int32(-(2**31))
    for t in range(len(bits)):
        top = max(top, np.int32(bits[t] ^ ((bits[t] >> 31) & 0x7FFFFFFF)))
    highest = np.int32(top ^ ((top >> 31) & 0x7FFFFFFF)).view(np.float32)
    total = np.float32(0)
    for t in range(len(scores)):
        x = max(scores[t] - highest, np.float32(-40)) * np.float32(1 / 256)
        # exp(x) by its series, then raised to the power of 256.
        y = np.float32(1 / 6) + x * np.float32(1 / 24)
        y = np.float32(1) + x * (np.float32(1) + x * (np.float32(0.5) + x * y))
        for _ in range(8):
            y *= y
        scores[t] = y
        total += y
    scores *= np.float32(1) / total


@_kernel
def self_attention(projected: Floats, kv_cache: Floats, slots: Integers, layer: int, position: int) -> Floats:
    """`projected` is (rows, query + key + value); the key and value join `kv_cache[position]`."""
    width = projected.shape[1] // 3
    heads = width // HEAD_WIDTH
    mixed = np.zeros((len(slots), width), np.float32)
    scores = np.empty((heads, position + 1), np.float32)
    for row, slot in enumerate(slots):
        for d in range(2 * width):
            kv_cache[position, layer, slot, d] = projected[row, width + d]
        for t in range(position + 1):
            for head in range(heads):
                query, key = (
                    projected[row, head * HEAD_WIDTH :],
                    kv_cache[t, layer, slot, head * HEAD_WIDTH :],
                )
                score = np.float32(0)
                for d in range(HEAD_WIDTH):
                    score += query[d] * key[d]
                scores[head, t] = score * _SCALE
        for head in range(heads):
            _softmax(scores[head])
        for t in range(position + 1):
            for head in range(heads):
                out, value = (
                    mixed[row, head * HEAD_WIDTH :],
                    kv_cache[t, layer, slot, width + head * HEAD_WIDTH :],
                )
                weight = scores[head, t]
                for d in range(HEAD_WIDTH):
                    out[d] += weight * value[d]
    return mixed


@_kernel
def cross_attention(
    queries: Floats,
    cross_kv: NDArray[np.int8],
    scales: Floats,
    biases: Floats,
    lengths: Integers,
    slots: Integers,
    layer: int,
    alignment_heads: Integers,
    attention: Floats,
) -> Floats:
    """`cross_kv[slot, layer]` begins with (key channels + value channels, `lengths[slot]`).

    A head with `alignment_heads[head] >= 0` leaves its weights at that place in `attention`.
    """
    width = queries.shape[1]
    mixed = np.empty((len(slots), width), np.float32)
    for row, slot in enumerate(slots):
        length, scale, bias = lengths[slot], scales[slot, layer], biases[slot]
        channels = cross_kv[slot, layer, : 2 * width * length].reshape(2 * width, length)
        scores = np.empty(length, np.float32)
        query = queries[row] * scale[:width] * _SCALE
        for head in range(width // HEAD_WIDTH):
            for t in range(length):
                scores[t] = bias[t]
            for d in range(head * HEAD_WIDTH, (head + 1) * HEAD_WIDTH, 4):
                _add_four(scores, query[d:], channels[d:])
            _softmax(scores)
            if alignment_heads[head] >= 0:
                kept = attention[row, alignment_heads[head]]
                for t in range(len(scores)):
                    kept[t] = scores[t]
            for d in range(head * HEAD_WIDTH, (head + 1) * HEAD_WIDTH, 4):
                _dot_four(scores, channels[width + d :], mixed[row, d:])
        mixed[row] *= scale[width:]
    return mixed


@_kernel
def _add_four(scores: Floats, query: Floats, keys: NDArray[np.int8]) -> None:
    a, b, c, d = query[0], query[1], query[2], query[3]
    for t in range(len(scores)):
        scores[t] += (
            a * np.float32(keys[0, t])
            + b * np.float32(keys[1, t])
            + c * np.float32(keys[2, t])
            + d * np.float32(keys[3, t])
        )


@_kernel
def _dot_four(weights: Floats, values: NDArray[np.int8], out: Floats) -> None:
    a = b = c = d = np.float32(0)
    for t in range(len(weights)):
        a += weights[t] * np.float32(values[0, t])
        b += weights[t] * np.float32(values[1, t])
        c += weights[t] * np.float32(values[2, t])
        d += weights[t] * np.float32(values[3, t])
    out[0], out[1], out[2], out[3] = a, b, c, d
