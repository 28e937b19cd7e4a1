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
    #: Sorted (phrase hash, window) pairs, 32 bits each.
    postings: NDArray[np.uint64]
    #: Where the postings with each value of the leading bits begin.
    buckets: Integers

    @classmethod
    def of(cls, texts: Packed) -> InvertedIndex:
        windows = _windows(texts.bounds, SEARCH)
        postings = _postings(texts.codes, windows, SEARCH)
        postings.sort()
        postings = postings[: _drop_repeats(postings)]
        bits = max(len(postings) // 8, 2).bit_length()
        starts = np.searchsorted(postings, np.arange(1 << bits, dtype=np.uint64) << np.uint64(64 - bits))
        return cls(texts.codes, texts.bounds, windows, postings, np.append(starts, len(postings)))

    def save(self, folder: Path) -> None:
        save_arrays(folder, **self._asdict())

    @classmethod
    def load(cls, folder: Path) -> InvertedIndex:
        return cls(*(load_array(folder, name) for name in cls._fields))

    @property
    def chance_bits(self) -> float:
        """What a match loses because more text offers more places to agree by chance."""
        return math.log2(max(1.0, len(self.codes) / SEARCH.usual_index_words))

    def shortlist(self, responses: Packed, odds: Floats, size: int, speakers: Speakers | None) -> Integers:
        """The `size` windows that share most rare wording with each response, best first, -1 padded."""
        speakers = speakers or Speakers.of([])
        return _shortlist(self, responses, odds, size, speakers, SEARCH)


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
def _postings(codes: Codes, windows: Integers, config: SearchConfig) -> NDArray[np.uint64]:
    postings = np.empty(config.max_ngram * (windows[:, 2] - windows[:, 1]).sum(), np.uint64)
    count = 0
    for window in range(len(windows)):
        start = windows[window, 1]
        for end in range(start + 1, windows[window, 2] + 1):
            for length in range(1, min(config.max_ngram, end - start) + 1):
                key = gram_key(codes, end, length, 0) >> np.uint64(32)
                postings[count] = key << np.uint64(32) | np.uint64(window)
                count += 1
    return postings[:count]


@numba.njit(cache=True, nogil=True)
def _drop_repeats(values: NDArray[np.uint64]) -> int:
    count = 0
    for value in values:
        if count == 0 or value != values[count - 1]:
            values[count] = value
            count += 1
    return count


@numba.njit(cache=True, nogil=True)
def _shortlist(
    index: InvertedIndex, responses: Packed, odds: Floats, size: int, speakers: Speakers, config: SearchConfig
) -> Integers:
    (codes, bounds), postings, buckets, windows = responses, index.postings, index.buckets, index.windows
    window_count = len(windows)
    shortlists = np.full((len(bounds) - 1, size), -1, np.int64)
    scores, touched = np.zeros(window_count, np.float32), np.empty(window_count, np.int64)
    shift, low_half = np.uint64(64 - round(np.log2(len(buckets) - 1))), np.uint64(0xFFFFFFFF)
    for response in range(len(bounds) - 1):
        start, count, seen = bounds[response], 0, {np.uint64(0)}
        for end in range(start + 1, bounds[response + 1] + 1):
            phrase_bits = 0.0
            for length in range(1, min(config.max_ngram, end - start) + 1):
                if odds[end - length] == 0.0:
                    break
                phrase_bits += np.log2(odds[end - length])
                key = gram_key(codes, end, length, 0) & ~low_half
                if phrase_bits < config.min_ngram_bits or key in seen:
                    continue
                seen.add(key)
                bucket = np.int64(key >> shift)
                nearby = postings[buckets[bucket] : buckets[bucket + 1]]
                found = nearby[np.searchsorted(nearby, key) : np.searchsorted(nearby, key | low_half)]
                if len(found) == 0 or (length == 1 and len(found) > config.max_postings):
                    continue
                rarity = 1.0 + np.log2(window_count / len(found))
                weight = min(rarity, phrase_bits - config.ngram_cost) * (
                    config.unigram_weight if length == 1 else 1.0
                )
                for posting in found[: config.max_postings]:
                    window = np.int64(posting & low_half)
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
