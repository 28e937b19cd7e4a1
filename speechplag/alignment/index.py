"""An inverted index of n-grams, which finds the few windows of many texts worth aligning with a response."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.alignment.config import SEARCH, SearchConfig
from speechplag.io.arrays import load_array, save_arrays
from speechplag.text.encoding import Codes, Floats, Integers, Packed, gram_key

#: A saved index has no later texts.
_SAVED = ("codes", "bounds", "windows", "postings", "buckets")
_LOW_HALF = np.uint64(0xFFFFFFFF)


class Speakers(NamedTuple):
    """Who said each response and each indexed text, and to which item, so that no retake is a match.

    Each has a row of two numbers: the person, and the item or -1 for one that is not known.
    """

    of_responses: Integers
    of_texts: Integers

    @classmethod
    def of(cls, people: Sequence[str], items: Sequence[str] | None = None) -> Speakers:
        """For searching a batch with itself. Without `items`, nobody is matched with themselves."""
        numbers = {"": -1}
        rows = np.full((len(people), 2), -1)
        rows[:, 0] = [numbers.setdefault(person, len(numbers)) for person in people]
        if items:
            rows[:, 1] = [numbers.setdefault(item, len(numbers)) for item in items]
        return cls(rows, rows)

    def searching(self, rows: Sequence[int]) -> Speakers:
        return Speakers(self.of_responses[list(rows)], self.of_texts)


class InvertedIndex(NamedTuple):
    codes: Codes
    bounds: Integers
    #: One row a window: its text, and its start and end in `codes`.
    windows: Integers
    #: Sorted (phrase hash, window) pairs, 32 bits each. A phrase with more windows than a search reads has
    #: only those, and then one pair with their full count in a window's place.
    postings: NDArray[np.uint64]
    #: Where the postings with each value of the leading bits begin.
    buckets: Integers
    #: The same two for the texts that came later, so that adding a few does not mean sorting all again.
    later_postings: NDArray[np.uint64] = np.empty(0, np.uint64)
    later_buckets: Integers = np.zeros(3, np.int64)

    @classmethod
    def of(cls, texts: Packed) -> InvertedIndex:
        windows = _windows(texts.bounds, SEARCH)
        return cls.with_postings(texts, _sorted_postings(texts.codes, windows, 0))

    @classmethod
    def with_postings(cls, texts: Packed, postings: NDArray[np.uint64]) -> InvertedIndex:
        """The index of these texts again, from its `postings`."""
        return cls(texts.codes, texts.bounds, _windows(texts.bounds, SEARCH), postings, _buckets(postings))

    def extended(self, texts: Packed) -> InvertedIndex:
        """Finds what `of(texts)` finds. This index must come from `of`, and its texts must be the first."""
        windows = _windows(texts.bounds, SEARCH)
        later = _sorted_postings(texts.codes, windows, len(self.windows))
        return InvertedIndex(*texts, windows, self.postings, self.buckets, later, _buckets(later))

    def save(self, folder: Path) -> None:
        save_arrays(folder, **{name: getattr(self, name) for name in _SAVED})

    @classmethod
    def load(cls, folder: Path) -> InvertedIndex:
        return cls(*(load_array(folder, name) for name in _SAVED))

    @property
    def chance_bits(self) -> float:
        """What a match loses because more text offers more places to agree by chance."""
        return math.log2(max(1.0, len(self.codes) / SEARCH.usual_index_words))

    def shortlist(self, responses: Packed, odds: Floats, size: int, speakers: Speakers | None) -> Integers:
        """The `size` windows that share most rare wording with each response, best first, -1 padded."""
        speakers = speakers or Speakers.of([])
        return _shortlist(self, responses, odds, size, speakers, SEARCH)


def _sorted_postings(codes: Codes, windows: Integers, first: int) -> NDArray[np.uint64]:
    """Those of the windows from `first` on."""
    postings = _postings(codes, windows, first, SEARCH)
    postings.sort()
    return postings[: _thin_out(postings, SEARCH.max_postings)]


def _buckets(postings: NDArray[np.uint64]) -> Integers:
    return _bucket_starts(postings, max(len(postings) // 8, 2).bit_length())


@numba.njit(cache=True, nogil=True)
def _bucket_starts(postings: NDArray[np.uint64], bits: int) -> Integers:
    starts = np.zeros((1 << bits) + 1, np.int64)
    for posting in postings:
        starts[np.int64(posting >> np.uint64(64 - bits)) + 1] += 1
    for bucket in range(1 << bits):
        starts[bucket + 1] += starts[bucket]
    return starts


@numba.njit(cache=True, nogil=True)
def _windows(bounds: Integers, config: SearchConfig) -> Integers:
    step = config.window // 2
    counts = np.maximum(1, (bounds[1:] - bounds[:-1] - 1) // step)
    windows = np.empty((counts.sum(), 3), np.int64)
    row = 0
    for text, count in enumerate(counts):
        for k in range(count):
            start = bounds[text] + k * step
            windows[row, 0], windows[row, 1] = text, start
            windows[row, 2] = min(start + config.window, bounds[text + 1])
            row += 1
    return windows


@numba.njit(cache=True, nogil=True)
def _postings(codes: Codes, windows: Integers, first: int, config: SearchConfig) -> NDArray[np.uint64]:
    postings = np.empty(config.max_ngram * (windows[first:, 2] - windows[first:, 1]).sum(), np.uint64)
    count = 0
    for window in range(first, len(windows)):
        start = windows[window, 1]
        for end in range(start + 1, windows[window, 2] + 1):
            for length in range(1, min(config.max_ngram, end - start) + 1):
                key = gram_key(codes, end, length, 0) >> np.uint64(32)
                postings[count] = key << np.uint64(32) | np.uint64(window)
                count += 1
    return postings[:count]


@numba.njit(cache=True, nogil=True)
def _thin_out(postings: NDArray[np.uint64], most: int) -> int:
    """Move the sorted postings that are worth keeping to the front, and return their number."""
    kept, windows, last = 0, 0, np.uint64(0)
    for place, posting in enumerate(postings):
        if place and posting == last:
            continue
        windows = windows + 1 if posting ^ last <= _LOW_HALF else 1
        kept += windows <= most + 1
        postings[kept - 1] = posting if windows <= most else posting & ~_LOW_HALF | np.uint64(windows)
        last = posting
    return kept


@numba.njit(cache=True, nogil=True)
def _shift(buckets: Integers) -> np.uint64:
    return np.uint64(64 - round(np.log2(len(buckets) - 1)))


@numba.njit(cache=True, nogil=True, inline="always")
def _postings_of(
    key: np.uint64, postings: NDArray[np.uint64], buckets: Integers, shift: np.uint64, most: int
) -> tuple[NDArray[np.uint64], int]:
    """A phrase's postings, and how many windows have it."""
    bucket = np.int64(key >> shift)
    nearby = postings[buckets[bucket] : buckets[bucket + 1]]
    found = nearby[np.searchsorted(nearby, key) : np.searchsorted(nearby, key | _LOW_HALF)]
    return found, len(found) if len(found) <= most else int(np.int64(found[-1] & _LOW_HALF))


@numba.njit(cache=True, nogil=True)
def _shortlist(
    index: InvertedIndex, responses: Packed, odds: Floats, size: int, speakers: Speakers, config: SearchConfig
) -> Integers:
    (codes, bounds), windows = responses, index.windows
    window_count = len(windows)
    shortlists = np.full((len(bounds) - 1, size), -1, np.int64)
    scores, touched = np.zeros(window_count, np.float32), np.empty(window_count, np.int64)
    shift, later_shift, most = _shift(index.buckets), _shift(index.later_buckets), config.max_postings
    for response in range(len(bounds) - 1):
        start, count, seen = bounds[response], 0, {np.uint64(0)}
        for end in range(start + 1, bounds[response + 1] + 1):
            phrase_bits = 0.0
            for length in range(1, min(config.max_ngram, end - start) + 1):
                if odds[end - length] == 0.0:
                    break
                phrase_bits += np.log2(odds[end - length])
                key = gram_key(codes, end, length, 0) & ~_LOW_HALF
                if phrase_bits < config.min_ngram_bits or key in seen:
                    continue
                seen.add(key)
                found, total = _postings_of(key, index.postings, index.buckets, shift, most)
                later, more = _postings_of(key, index.later_postings, index.later_buckets, later_shift, most)
                total += more
                if total == 0 or (length == 1 and total > most):
                    continue
                rarity = 1.0 + np.log2(window_count / total)
                weight = min(rarity, phrase_bits - config.ngram_cost) * (
                    config.unigram_weight if length == 1 else 1.0
                )
                for k in range(min(total, most)):
                    posting = found[k] if k < len(found) else later[k - len(found)]
                    window = np.int64(posting & _LOW_HALF)
                    if scores[window] == 0.0:
                        touched[count] = window
                        count += 1
                    scores[window] += weight
        if len(speakers.of_responses):
            person, item = speakers.of_responses[response]
            for window in touched[:count]:
                other_person, other_item = speakers.of_texts[windows[window, 0]]
                if other_person == person and (other_item == item or min(item, other_item) < 0):
                    scores[window] = 0.0
        _keep_best(scores, touched[:count], shortlists[response])
    return shortlists


@numba.njit(cache=True, nogil=True)
def _keep_best(scores: NDArray[np.float32], windows: Integers, best: Integers) -> None:
    """Put the top windows in `best`, and clear their scores for the next search."""
    top = np.zeros(len(best), np.float32)
    for window in windows:
        score, k = scores[window], len(best) - 1
        scores[window] = 0.0
        if score > top[k]:
            while k > 0 and score > top[k - 1]:
                top[k], best[k] = top[k - 1], best[k - 1]
                k -= 1
            top[k], best[k] = score, window
