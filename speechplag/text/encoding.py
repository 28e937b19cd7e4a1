"""Words as numbers, so that kernels can compare them and stored tables hold no text."""

import re
from collections.abc import Iterable, Sequence, Sized
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numba
import numpy as np
from numpy.typing import NDArray

from speechplag.numba_cache import check_cached_kernels

# Every module with compiled kernels for text imports this one.
check_cached_kernels()

Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# A code's high bits name how the word begins, so one array serves exact, same-stem and sound-alike matches.
ONSET_SHIFT = 24
STEM_SHIFT = 12
_SAME_SOUND = {"ph": "f", "kn": "n", "wr": "r", "wh": "w", "ck": "k", "q": "k", "z": "s"}
_SPELLINGS = re.compile("|".join(_SAME_SOUND))


@lru_cache(maxsize=200_000)
def word_code(word: str) -> int:
    sound = _SPELLINGS.sub(lambda match: _SAME_SOUND[match[0]], word)
    onset, stem, whole = (crc32(part.encode()) for part in (sound[:2], sound[:4], word))
    return (onset & 0xFF) << ONSET_SHIFT | (stem & 0xFFF) << STEM_SHIFT | whole & 0xFFF


def encode(words: Sequence[str]) -> Codes:
    return np.fromiter(map(word_code, words), np.uint32, len(words))


class Packed(NamedTuple):
    """Lists of numbers laid end to end, which compiled kernels can read and files hold as they are."""

    codes: np.ndarray
    #: List `i` is `codes[bounds[i] : bounds[i + 1]]`.
    bounds: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[Codes]) -> Packed:
        parts = list(texts)
        return cls(np.concatenate([np.empty(0, np.uint32), *parts]), bounds_of(parts))

    def row(self, i: int) -> Codes:
        return self.codes[self.bounds[i] : self.bounds[i + 1]]


def bounds_of(lists: Iterable[Sized]) -> Integers:
    return np.cumsum([0, *map(len, lists)], dtype=np.int64)


@numba.njit(cache=True, nogil=True)
def ngram_keys(codes: Codes, length: int) -> NDArray[np.uint64]:
    """A hash of each n-gram, in order."""
    keys = np.empty(max(0, len(codes) - length + 1), np.uint64)
    for start in range(len(keys)):
        keys[start] = gram_key(codes, start + length, length, 0)
    return keys


@numba.njit(cache=True, nogil=True)
def gram_key(codes: Codes, end: int, length: int, salt: int) -> np.uint64:
    """A hash of the `length` words before `end`."""
    key = np.uint64(salt) * np.uint64(0xD6E8FEB86659FD93) + np.uint64(length)
    for i in range(end - length - 1, end):
        if i >= end - length:
            key += np.uint64(codes[i])
        key *= np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return key
