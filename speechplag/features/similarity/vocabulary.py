"""Words as numbers, in flat arrays that compiled code can read and that load without being copied."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from hashlib import blake2b
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Lists(NamedTuple):
    """Lists of numbers laid end to end: list `i` is `items[starts[i] : starts[i + 1]]`."""

    items: np.ndarray
    starts: np.ndarray


def starts_of(lists: Iterable[Sized]) -> np.ndarray:
    return np.cumsum([0, *map(len, lists)], dtype=np.int64)


def number_words(texts: Sequence[Sequence[str]]) -> tuple[list[str], Lists]:
    """The distinct words, and the texts with each word replaced by its place among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    starts = starts_of(texts)
    items = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.int32, starts[-1])
    return list(numbers), Lists(items, starts)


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


def save_arrays(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array))


def load_array(folder: Path, name: str) -> np.ndarray:
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
