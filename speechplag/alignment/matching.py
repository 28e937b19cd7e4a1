"""Finds the texts of an index that a response follows, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.alignment.config import SEARCH, USUAL, HmmParams
from speechplag.alignment.hmm import alignment_bits, trace
from speechplag.alignment.index import InvertedIndex, Speakers
from speechplag.lm.config import LM
from speechplag.lm.utterance import Utterance
from speechplag.text.encoding import Codes, Floats, Integers, Packed

_NO_CAPS = np.full(SEARCH.window, LM.max_odds)


@dataclass(frozen=True, slots=True)
class Match:
    """One alignment. The arrays have an entry for each word of the response."""

    bits: float
    #: Number of the word's passage, or -1.
    passage: Integers
    #: The word of the text that it stands for, or -1.
    place: Integers
    #: Whether it is that very word, and counts.
    agrees: NDArray[np.bool_]
    earned: Floats
    #: The bits that it loses, if it is that very word, for being given, taught, or said by other candidates.
    common: Floats
    #: The words that the response was aligned with, and which text of an index they are from.
    other: Codes
    text: int = 0

    @property
    def reach(self) -> int:
        """How many words of the text the passages stretch over."""
        return _reach(self.passage, self.place, self.agrees)

    @property
    def stretch(self) -> range:
        """From the first to the last word of the text that agrees."""
        places = self.place[self.agrees]
        return range(places.min(), places.max() + 1)

    def bits_along_text(self) -> Floats:
        """The bits earned at each word of the text. Saying one phrase of it twice counts once."""
        along, aligned = np.zeros(self.place.max() + 1), np.flatnonzero(self.place >= 0)[::-1]
        along[self.place[aligned]] = self.earned[aligned]
        return along

    @property
    def common_bits(self) -> float:
        return max(0.0, float(self.common.sum()))

    def bits_beyond_quotation(self, words: int = SEARCH.usual_quotation) -> float:
        """What is left once the best stretch of so many words is set aside."""
        along = self.bits_along_text()
        return float(along.sum() - np.convolve(along, np.ones(words)).max())


@numba.njit(cache=True, nogil=True)
def _reach(passage: Integers, place: Integers, agrees: NDArray[np.bool_]) -> int:
    reached, last = set(place[agrees]), -1
    for i in np.flatnonzero(agrees):
        if last >= 0 and passage[last] == passage[i]:
            reached.update(np.arange(place[last], place[i]))
        last = int(i)
    return len(reached)


def shortlists(
    index: InvertedIndex, utterances: Sequence[Utterance], size: int, speakers: Speakers | None = None
) -> Integers:
    odds = np.concatenate([np.empty(0), *(utterance.odds for utterance in utterances)])
    return index.shortlist(Packed.of(utterance.codes for utterance in utterances), odds, size, speakers)


def align(utterance: Utterance, codes: Codes) -> Match:
    """The alignment with one text of modest length."""
    count, part = len(utterance.codes), _part_most_like(utterance, codes)
    passage, place, earned = np.full(count, -1), np.full(count, -1), np.zeros(count)
    caps = utterance.caps_for(codes)
    bits, passage[part], place[part], earned[part] = trace(
        utterance.codes[part], utterance.odds[part], codes, caps, USUAL
    )
    same = (place >= 0) & (codes[place] == utterance.codes)
    common = same * np.log2(utterance.general_odds / np.minimum(utterance.odds, caps[place]).clip(min=1))
    return Match(bits, passage, place, same & (utterance.odds > 0), earned, common, codes)


def _part_most_like(utterance: Utterance, codes: Codes) -> slice:
    """All of a usual response. Of a very long one, the part that shares most pairs of words with the text."""
    if len(utterance.codes) <= SEARCH.max_traced_words:
        return slice(None)
    ours, theirs = (c[:-1].astype(np.uint64) << np.uint64(32) | c[1:] for c in (utterance.codes, codes))
    shared = np.isin(ours, theirs) * np.log1p(utterance.odds[1:])
    middle = int(np.argmax(np.convolve(shared, np.ones(SEARCH.longest_prompt), "same")))
    return slice(max(0, middle - SEARCH.max_traced_words // 2), middle + SEARCH.max_traced_words // 2)


def _around(utterance: Utterance, index: InvertedIndex, window: int) -> tuple[int, int]:
    """A long answer may range over more of a long text than one window holds."""
    text, start, end = index.windows[window]
    margin = min(2 * len(utterance.codes), SEARCH.window)
    return max(start - margin, index.bounds[text]), min(end + margin, index.bounds[text + 1])


def match_window(utterance: Utterance, index: InvertedIndex, window: int) -> Match:
    text, (start, end) = index.windows[window, 0], _around(utterance, index, window)
    match = align(utterance, index.codes[start:end])
    match.place[match.place >= 0] += start - index.bounds[text]
    return replace(match, text=int(text))


def upper_bounds(utterance: Utterance, index: InvertedIndex, windows: Integers) -> Floats:
    """The most bits that each window can earn. Far cheaper than a match, and enough to dismiss most."""

    def bounds(part: slice, windows: Integers) -> Floats:
        codes, odds = utterance.codes[part], utterance.odds[part]
        return _upper_bounds(codes, odds, index.codes, index.windows, windows, _NO_CAPS, USUAL)

    if len(utterance.codes) <= SEARCH.max_traced_words:
        return bounds(slice(None), windows)
    # A long response has more windows too, so each is bounded by just the part that a match would trace.
    bits = np.zeros(len(windows))
    for k in np.flatnonzero(windows >= 0):
        start, end = _around(utterance, index, windows[k])
        [bits[k]] = bounds(_part_most_like(utterance, index.codes[start:end]), windows[k : k + 1])
    return bits


def all_matches(
    utterance: Utterance,
    index: InvertedIndex,
    windows: Integers,
    *,
    first: float = SEARCH.min_match_bits,
    further: float = SEARCH.further_match_bits,
) -> Iterator[Match]:
    """The best alignment, then the best for the words that are left, and so on."""
    # Setting words aside only lowers a window's bits, so its last known bits stay an upper bound.
    bounds, floor = upper_bounds(utterance, index, windows), first
    while True:
        best = None
        for k in np.argsort(-bounds, kind="stable"):
            if bounds[k] <= floor:
                break
            match = match_window(utterance, index, windows[k])
            bounds[k] = match.bits
            if match.bits > floor and match.agrees.any():
                best, floor = match, match.bits
        if best is None:
            return
        yield best
        if best.bits < further:
            return
        utterance, floor = utterance.ignoring(best.place >= 0), further


@numba.njit(cache=True, nogil=True)
def _upper_bounds(
    words: Codes,
    odds: Floats,
    codes: Codes,
    spans: Integers,
    windows: Integers,
    caps: Floats,
    params: HmmParams,
) -> Floats:
    bits = np.zeros(len(windows))
    for k, window in enumerate(windows):
        if window >= 0 and spans[window, 2] > spans[window, 1]:
            bits[k] = alignment_bits(words, odds, codes[spans[window, 1] : spans[window, 2]], caps, params)
    return bits
