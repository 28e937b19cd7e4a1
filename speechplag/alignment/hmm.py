"""Local alignment of a response with another text, scored as a likelihood ratio.

A hidden Markov model explains the response as own speech, with stretches that follow the other text.
The forward algorithm sums over all alignments, which gives the odds of that explanation against own speech
alone. An agreeing word earns its surprisal; misheard, added, dropped and reordered words each cost a little.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.alignment.config import HmmParams
from speechplag.text.encoding import ONSET_SHIFT, STEM_SHIFT, Codes, Floats

_COPY, _ADDED, _DROPPED, _AWAY, _SKIPPED = range(5)


@numba.njit(cache=True, nogil=True, inline="always")
def _emission(word: int, other: int, odds: float, params: HmmParams) -> float:
    """Odds of hearing `word` at `other`. Odds of zero mark a word that counts for nothing."""
    if odds == 0.0:
        return 1.0
    difference, unlike = word ^ other, 1 - params.same - params.same_stem - params.same_onset
    if difference >> ONSET_SHIFT:
        return unlike
    if difference == 0:
        return unlike + params.same * odds
    near = unlike + params.same_onset * min(odds, params.onset_odds)
    return near if difference >> STEM_SHIFT else near + params.same_stem * odds


@numba.njit(cache=True, nogil=True, inline="always")
def _next(params: HmmParams) -> float:
    return 1 - params.add - params.drop - params.digress - params.leave


@numba.njit(cache=True, nogil=True, inline="always")
def _ways_in(row: Floats, j: int, params: HmmParams) -> tuple[float, float, float, float]:
    """Weight of each way to go on to word `j` of the text, in the order of the states."""
    return (
        _next(params) * row[_COPY, j],
        (1 - params.add_more) * row[_ADDED, j],
        (1 - params.drop_more) * row[_DROPPED, j],
        (1 - params.skip_more) * row[_SKIPPED, j],
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _forward(
    words: Codes, odds: Floats, text: Codes, caps: Floats, params: HmmParams, table: Floats, outside: Floats
) -> float:
    """Fill `table` (two rows, or one a word for tracing) and return the bits.

    Column `j` has used `j` words of the text. `outside` is each row's weight of own speech.
    """
    rows, width = len(table), len(text) + 1
    table[0] = 0.0
    table[:, :, 0] = 0.0
    own, bits = 1.0, 0.0
    outside[0] = own
    for i in range(len(words)):
        last, row = table[i % rows], table[(i + 1) % rows]
        word, word_odds, copying = words[i], odds[i], 0.0
        for j in range(1, width):
            follow, added, dropped, skipped = _ways_in(last, j - 1, params)
            row[_COPY, j] = _emission(word, text[j - 1], min(word_odds, caps[j - 1]), params) * (
                follow + added + dropped + skipped + params.enter * own
            )
            copying += row[_COPY, j]
        for j in range(1, width):
            row[_ADDED, j] = params.add * last[_COPY, j] + params.add_more * last[_ADDED, j]
            row[_AWAY, j] = params.digress * last[_COPY, j] + params.digress_more * last[_AWAY, j]
        dropping = skipping = 0.0
        for j in range(1, width):
            dropping = params.drop * row[_COPY, j - 1] + params.drop_more * dropping
            skipping = (1 - params.digress_more) * row[_AWAY, j] + params.skip_more * skipping
            row[_DROPPED, j], row[_SKIPPED, j] = dropping, skipping
        own += params.leave * copying
        if own > 1e100:
            row *= 1e-100
            own *= 1e-100
            bits += np.log2(1e100)
        outside[(i + 1) % rows] = own
    return bits + np.log2(own)


@numba.njit(cache=True, nogil=True)
def alignment_bits(words: Codes, odds: Floats, text: Codes, caps: Floats, params: HmmParams) -> float:
    """log2 odds that `words` follow `text` somewhere.

    `odds` is one over each word's chance probability; `caps` limits it at each word of the text.
    """
    return _forward(words, odds, text, caps, params, np.empty((2, 5, len(text) + 1)), np.empty(2))


@numba.njit(cache=True, nogil=True)
def trace(
    words: Codes, odds: Floats, text: Codes, caps: Floats, params: HmmParams
) -> tuple[float, NDArray[np.int64], NDArray[np.int64], Floats]:
    """The bits, then for each word its passage, its place in `text` (or -1), and its own bits.

    The path is a Viterbi-style traceback through the forward table: each step takes the heaviest way in.
    """
    count = len(words)
    table, outside = np.empty((count + 1, 5, len(text) + 1)), np.empty(count + 1)
    bits = _forward(words, odds, text, caps, params, table, outside)
    passage, place, earned = np.full(count, -1), np.full(count, -1), np.zeros(count)
    i, number = count, 0
    while i > 0:
        leaving = params.leave * table[i, _COPY].sum()
        if leaving > 0.3 * outside[i]:
            end = i
            i = _trace_passage(words, odds, text, caps, params, table, outside, i, place, earned)
            passage[i:end] = number
            number += 1
        else:
            i -= 1
    return bits, passage, place, earned


@numba.njit(cache=True, nogil=True)
def _trace_passage(
    words: Codes,
    odds: Floats,
    text: Codes,
    caps: Floats,
    params: HmmParams,
    table: Floats,
    outside: Floats,
    i: int,
    place: NDArray[np.int64],
    earned: Floats,
) -> int:
    """Walk back from the passage that ends before word `i`, and return where it starts."""
    j = int(np.argmax(table[i, _COPY]))
    while True:
        i, j = i - 1, j - 1
        place[i] = j
        earned[i] += np.log2(_emission(words[i], text[j], min(odds[i], caps[j]), params))
        follow, added, dropped, skipped = _ways_in(table[i], j, params)
        best = max(follow, added, dropped, skipped)
        if best <= params.enter * outside[i]:
            return i
        resumed, column = i, j
        if best == added:
            i -= 1
            while params.add_more * table[i, _ADDED, j] > params.add * table[i, _COPY, j]:
                i -= 1
        elif best == dropped:
            j -= 1
            while params.drop_more * table[i, _DROPPED, j] > params.drop * table[i, _COPY, j]:
                j -= 1
        elif best == skipped:
            while (
                params.skip_more * table[i, _SKIPPED, j - 1] > (1 - params.digress_more) * table[i, _AWAY, j]
            ):
                j -= 1
            i -= 1
            while params.digress_more * table[i, _AWAY, j] > params.digress * table[i, _COPY, j]:
                i -= 1
        earned[resumed] += _step_bits(resumed - i, column - j, params)


@numba.njit(cache=True, nogil=True)
def _step_bits(own_words: int, missed_words: int, params: HmmParams) -> float:
    """Cost of the cheapest way to say some own words and miss some of the text's."""
    if own_words == 0:
        return np.log2(
            params.drop * (1 - params.drop_more) * params.drop_more ** (missed_words - 1)
            if missed_words
            else _next(params)
        )
    away = params.digress * (1 - params.digress_more) * params.digress_more ** (own_words - 1)
    away *= (1 - params.skip_more) * params.skip_more**missed_words
    added = 0.0 if missed_words else params.add * (1 - params.add_more) * params.add_more ** (own_words - 1)
    return np.log2(max(away, added))
