"""How much of two files lies in long stretches that they share, for all pairs at once."""

from collections.abc import Sequence

import numpy as np

from speechplag.code.grams import Products, count_matrix, hash_matrix, holders, padded_count
from speechplag.code.shapes import Shape

RUN = 12
# Files of a few lines agree by chance. Each is treated as holding this many more tokens, shared with none.
_SLACK = 10


class Coverage:
    """Close to what greedy tiling finds, without aligning any pair.

    A shared stretch of t tokens holds t - RUN + 1 runs of RUN tokens, and one fewer of RUN + 1. So RUN
    times the first count, less RUN - 1 times the second, is t. Both counts are matrix products.
    """

    def __init__(self, shapes: Sequence[Shape]) -> None:
        runs = [shape.renamed_ngrams(RUN) for shape in shapes]
        matrix, vocabulary = count_matrix(runs)
        # A run counts by the share of files that lack it, so what everyone was given counts for little.
        rarity = 1 - holders(matrix) / padded_count(len(shapes))
        weights = [rarity[np.searchsorted(vocabulary, hashes)] for hashes in runs]
        self._runs = _shared_weight(runs, weights)
        self._longer = _shared_weight(
            [shape.renamed_ngrams(RUN + 1) for shape in shapes],
            [np.minimum(each[:-1], each[1:]) for each in weights],
        )
        self._sizes = self._runs.own + RUN + _SLACK

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        tokens = RUN * self._runs.between(rows, columns) - (RUN - 1) * self._longer.between(rows, columns)
        return np.maximum(2 * tokens / np.add.outer(self._sizes[rows], self._sizes[columns]), 0)


def _shared_weight(documents: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> Products:
    values = np.sqrt(np.concatenate(weights), dtype=np.float32)
    return Products(hash_matrix([_numbered(hashes) for hashes in documents], values)[0])


def _numbered(hashes: np.ndarray) -> np.ndarray:
    """Tell a run's repeats apart, so that it is shared as often as the file with fewer of it has it."""
    order = np.argsort(hashes, kind="stable")
    ordered, numbered = hashes[order], hashes.copy()
    numbered[order] += (np.arange(len(hashes)) - np.searchsorted(ordered, ordered)).astype(np.uint64)
    return numbered
