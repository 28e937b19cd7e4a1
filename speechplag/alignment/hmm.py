"""Local alignment of a response with another text, scored as a likelihood ratio.

A hidden Markov model explains the response as own speech, with stretches that follow the other text.
Summing over all alignments gives the odds of that explanation against own speech alone. An agreeing
word earns its surprisal; misheard, added, dropped and reordered words each cost a little.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.text.encoding import ONSET_SHIFT, STEM_SHIFT, Codes, Floats


class HmmParams(NamedTuple):
    """The chances that make up one way of reciting."""

    #: At a word of the text, that very word is heard.
    same: float
    #: After a word of the text, the speaker adds a word, drops one, or goes off in their own words.
    add: float
    drop: float
    digress: float


#: Serves for all recitation, and locates the passages.
USUAL = HmmParams(same=0.72, add=0.05, drop=0.08, digress=0.06)
#: A text half remembered, and a frame of short runs filled with the speaker's own words.
LOOSE = HmmParams(same=0.48, add=0.06, drop=0.14, digress=0.02)
FRAMED = HmmParams(same=0.78, add=0.03, drop=0.04, digress=0.22)

# A misheard word often keeps its stem or its first sounds.
SAME_STEM, SAME_ONSET = 0.02, 0.05
_ONSET_ODDS = 30.0
LEAVE = 0.02
ADD_MORE, DROP_MORE = 0.2, 0.35
DIGRESS_MORE, SKIP_MORE = 0.82, 0.82
#: Chance of taking up the text at one given pair of places. Also the price of changing the order.
ENTER = 2.0**-14

_COPY, _ADDED, _DROPPED, _AWAY, _SKIPPED = range(5)


@numba.njit(cache=True, nogil=True, inline="always")
def _emission(word: int, other: int, odds: float, params: HmmParams) -> float:
    """Odds of hearing `word` at `other`. Odds of zero mark a word that counts for nothing."""
    if odds == 0.0:
        return 1.0
    difference, unlike = word ^ other, 1 - params.same - SAME_STEM - SAME_ONSET
    if difference >> ONSET_SHIFT:
        return unlike
    if difference == 0:
        return unlike + params.same * odds
    near = unlike + SAME_ONSET * min(odds, _ONSET_ODDS)
    return near if difference >> STEM_SHIFT else near + SAME_STEM * odds


@numba.njit(cache=True, nogil=True, inline="always")
def _next(params: HmmParams) -> float:
    return 1 - params.add - params.drop - params.digress - LEAVE


@numba.njit(cache=True, nogil=True, inline="always")
def _ways_in(row: Floats, j: int, params: HmmParams) -> tuple[float, float, float, float]:
    """Weight of each way to go on to word `j` of the text, in the order of the states."""
    return (
        _next(params) * row[_COPY, j],
        (1 - ADD_MORE) * row[_ADDED, j],
        (1 - DROP_MORE) * row[_DROPPED, j],
        (1 - SKIP_MORE) * row[_SKIPPED, j],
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
                follow + added + dropped + skipped + ENTER * own
            )
            copying += row[_COPY, j]
        for j in range(1, width):
            row[_ADDED, j] = params.add * last[_COPY, j] + ADD_MORE * last[_ADDED, j]
            row[_AWAY, j] = params.digress * last[_COPY, j] + DIGRESS_MORE * last[_AWAY, j]
        dropping = skipping = 0.0
        for j in range(1, width):
            dropping = params.drop * row[_COPY, j - 1] + DROP_MORE * dropping
            skipping = (1 - DIGRESS_MORE) * row[_AWAY, j] + SKIP_MORE * skipping
            row[_DROPPED, j], row[_SKIPPED, j] = dropping, skipping
        own += LEAVE * copying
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
    words: Codes, odds: Floats, text: Codes, caps: Floats
) -> tuple[float, NDArray[np.int64], NDArray[np.int64], Floats]:
    """The bits, then for each word on the likeliest path: its passage, place in `text` (or -1), and bits."""
    count = len(words)
    table, outside = np.empty((count + 1, 5, len(text) + 1)), np.empty(count + 1)
    bits = _forward(words, odds, text, caps, USUAL, table, outside)
    passage, place, earned = np.full(count, -1), np.full(count, -1), np.zeros(count)
    i, number = count, 0
    while i > 0:
        leaving = LEAVE * table[i, _COPY].sum()
        if leaving > 0.3 * outside[i]:
            end = i
            i = _trace_passage(words, odds, text, caps, table, outside, i, place, earned)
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
        earned[i] += np.log2(_emission(words[i], text[j], min(odds[i], caps[j]), USUAL))
        follow, added, dropped, skipped = _ways_in(table[i], j, USUAL)
        best = max(follow, added, dropped, skipped)
        if best <= ENTER * outside[i]:
            return i
        resumed, column = i, j
        if best == added:
            i -= 1
            while ADD_MORE * table[i, _ADDED, j] > USUAL.add * table[i, _COPY, j]:
                i -= 1
        elif best == dropped:
            j -= 1
            while DROP_MORE * table[i, _DROPPED, j] > USUAL.drop * table[i, _COPY, j]:
                j -= 1
        elif best == skipped:
            while SKIP_MORE * table[i, _SKIPPED, j - 1] > (1 - DIGRESS_MORE) * table[i, _AWAY, j]:
                j -= 1
            i -= 1
            while DIGRESS_MORE * table[i, _AWAY, j] > USUAL.digress * table[i, _COPY, j]:
                i -= 1
        earned[resumed] += _step_bits(resumed - i, column - j)


@numba.njit(cache=True, nogil=True)
def _step_bits(own_words: int, missed_words: int) -> float:
    """Cost of the cheapest way to say some own words and miss some of the text's."""
    if own_words == 0:
        return np.log2(
            USUAL.drop * (1 - DROP_MORE) * DROP_MORE ** (missed_words - 1) if missed_words else _next(USUAL)
        )
    away = USUAL.digress * (1 - DIGRESS_MORE) * DIGRESS_MORE ** (own_words - 1)
    away *= (1 - SKIP_MORE) * SKIP_MORE**missed_words
    added = 0.0 if missed_words else USUAL.add * (1 - ADD_MORE) * ADD_MORE ** (own_words - 1)
    return np.log2(max(away, added))
