"""A bank's vocabulary, as sorted hashes, and words as their places in it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import chain, count

import numpy as np

from speechplag.text.encoding import Packed, bounds_of


def number_words(texts: Sequence[Sequence[str]]) -> tuple[list[str], Packed]:
    """The distinct words, and the texts with each word replaced by its place among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    starts = bounds_of(texts)
    items = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.int32, starts[-1])
    return list(numbers), Packed(items, starts)


def word_keys(words: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each word. Sorted, these make a vocabulary that needs no parsing to load."""
    return np.frombuffer(b"".join(blake2b(word.encode(), digest_size=8).digest() for word in words), "<u8")


def find(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key among the sorted ones, or -1."""
    places = np.searchsorted(sorted_keys, keys).astype(np.int32)
    found = places < len(sorted_keys)
    found[found] = sorted_keys[places[found]] == keys[found]
    places[~found] = -1
    return places
