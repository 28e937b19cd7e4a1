"""Word timestamps, by dynamic time warping (DTW) over the alignment heads' cross-attention."""

import math
from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from speechplag.asr.backend import Integers
from speechplag.asr.checkpoint import POSITION_SECONDS, Floats
from speechplag.asr.decoding import DecodingResult
from speechplag.asr.tokenizer import Tokenizer
from speechplag.asr.vad import BLOCK_SECONDS, VadResult
from speechplag.asr.windows import Window
from speechplag.numba_cache import check_cached_kernels
from speechplag.records import Word

check_cached_kernels()

#: How far before a word's time its sound may begin.
_ONSET_BLOCKS = 7


def window_words(decoded: DecodingResult, rows: Integers, seconds: float, tokenizer: Tokenizer) -> list[Word]:
    """The words of a window that is `seconds` long, timed from its start. See `WindowBatch.rows`."""
    words = tokenizer.words(decoded.tokens)
    if not words:
        return []
    rows = rows[: math.ceil(seconds / POSITION_SECONDS)]
    affinity = _affinity(np.stack(decoded.attention)[..., : rows[-1] + 1])
    starts = _dtw(affinity.take(rows, axis=1)) * POSITION_SECONDS
    probs = np.exp(decoded.logprobs).tolist()
    return [
        Word(w.text, starts[w.first], starts[w.end], sum(probs[w.first : w.end]) / (w.end - w.first))
        for w in words
    ]


def in_recording(words: list[Word], window: Window) -> list[Word]:
    """The same words, timed from the start of the recording."""
    moved: list[Word] = []
    for word in words:
        start, end = window.original_times(word.start, word.end)
        moved.append(replace(word, start=float(start), end=float(end)))
    return moved


def from_onsets(words: list[Word], speech: VadResult) -> list[Word]:
    """A word after a pause starts where its sound does: the VAD is late for soft beginnings."""
    noise = np.percentile(speech.level, 10)
    moved, free = [], 0
    for word in words:
        first = onset = min(round(word.start / BLOCK_SECONDS), len(speech.level) - 1)
        audible = max(0.1 * speech.level[first : first + _ONSET_BLOCKS].max(), 3 * noise)
        while onset > max(free, first - _ONSET_BLOCKS) and speech.level[onset - 1] > audible:
            onset -= 1
        moved.append(replace(word, start=onset * BLOCK_SECONDS) if onset < first else word)
        free = round(word.end / BLOCK_SECONDS)
    return moved


def _affinity(attention: Floats) -> Floats:
    """(tokens, rows): how much more a token attends to a moment than the other tokens do."""
    attention /= attention.sum(axis=2, keepdims=True) + 1e-20
    attention -= attention.mean(axis=0)
    attention /= np.sqrt(np.square(attention).mean(axis=0)) + 1e-20
    return attention.mean(axis=1)


@njit(cache=True, nogil=True)
def _dtw(affinity: Floats) -> NDArray[np.int64]:
    """Where each token begins, on the forward path with the most affinity."""
    tokens, positions = affinity.shape
    best = np.full((tokens + 1, positions + 1), -np.inf, np.float32)
    best[0, 0] = 0
    for i in range(tokens):
        for j in range(positions):
            best[i + 1, j + 1] = affinity[i, j] + max(best[i, j], best[i, j + 1], best[i + 1, j])
    starts = np.zeros(tokens, np.int64)
    i, j = tokens, positions
    while i > 0 and j > 0:
        starts[i - 1] = j - 1
        both, earlier_token, earlier_time = best[i - 1, j - 1], best[i - 1, j], best[i, j - 1]
        if both >= earlier_token and both >= earlier_time:
            i, j = i - 1, j - 1
        elif earlier_token > earlier_time:
            i -= 1
        else:
            j -= 1
    return starts
