"""The default authorship model: ridge regression from a file's n-grams to 1 for its author, 0 for others.

There is no intercept, so a file unlike anything seen scores near 0 for everyone.
"""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from speechplag.code.base64_array import Base64Array
from speechplag.code.files import CodeFile
from speechplag.code.grams import Products, count_matrix, holders
from speechplag.code.style_grams import VIEWS, style_views
from speechplag.io.modelfile import Part

_PENALTY = 0.1
#: Keeps the model file under about 300 MB, by dropping the rarest n-grams.
_MOST_WEIGHTS = 100_000_000
_KERNEL_ROWS = 1000
#: With a file or two for each author, the scores of files left out say little.
_LEAST_CONVINCING = 0.25


class LinearStyle(Part):
    kind: Literal["linear"] = "linear"
    files: PositiveInt
    #: Sorted hashes, how many training files hold each, and each one's weight for each author.
    vocabulary: Base64Array
    held_by: Base64Array
    weights: Base64Array

    def is_for(self, authors: int) -> bool:
        held_by = self.held_by.decoded()
        size = held_by.size
        shapes = (self.vocabulary.shape, held_by.shape, self.weights.shape)
        return shapes == ((size,), (size,), (size, authors)) and size > 0 and 0 < held_by.min() <= self.files

    def score(self, files: Sequence[CodeFile]) -> np.ndarray:
        vocabulary, weights = self.vocabulary.decoded(), self.weights.decoded()
        idf, unseen = _idf(self.held_by.decoded(), self.files), _idf(np.ones(1), self.files)[0]
        rows = (_row(style_views(file.text), vocabulary, idf, unseen) for file in files)
        return np.array([values @ weights[columns].astype(np.float32) for columns, values in rows])

    @classmethod
    def fit(cls, texts: Sequence[str], authors: np.ndarray) -> tuple[Self, float]:
        """The model, and the score from which an attribution is convincing."""
        views = [style_views(text) for text in texts]
        counts, vocabulary = count_matrix(np.concatenate(file) for file in views)
        held_by = holders(counts)
        del counts
        kept = np.sort(np.argsort(-held_by, kind="stable")[: _MOST_WEIGHTS // (authors.max() + 1)])
        vocabulary, held_by = vocabulary[kept], held_by[kept]
        idf, unseen = _idf(held_by, len(texts)), _idf(np.ones(1), len(texts))[0]
        columns, values = zip(*(_row(file, vocabulary, idf, unseen) for file in views), strict=True)
        starts = np.cumsum([0, *map(len, columns)])
        shape = (len(texts), len(vocabulary))
        matrix = sparse.csr_array((np.concatenate(values), np.concatenate(columns), starts), shape=shape)
        del views, columns, values
        inverse = _inverse_kernel(matrix, authors)
        duals = inverse @ np.eye(authors.max() + 1, dtype=np.float32)[authors]
        model = cls(
            files=len(texts),
            vocabulary=Base64Array.of(vocabulary, "<u8"),
            held_by=Base64Array.of(held_by, "<f4"),
            weights=Base64Array.of(matrix.T @ duals, "<f2"),
        )
        return model, _convincing_score(inverse, duals, authors)


def _idf(held_by: np.ndarray, files: int) -> np.ndarray:
    return (1 + np.log((files + 1) / held_by)).astype(np.float32)


def _row(
    views: list[np.ndarray], vocabulary: np.ndarray, idf: np.ndarray, unseen: float
) -> tuple[np.ndarray, np.ndarray]:
    """A file's columns and values. The views count equally, and unknown n-grams dilute the known."""
    columns, values = [], []
    for hashes in views:
        places = np.minimum(np.searchsorted(vocabulary, hashes), len(vocabulary) - 1)
        known = places[vocabulary[places] == hashes].astype(np.int32)
        weights = idf[known]
        length = np.sqrt(VIEWS * (weights @ weights + (len(hashes) - len(known)) * unseen**2))
        columns.append(known)
        values.append(weights / np.float32(length or 1))
    return np.concatenate(columns), np.concatenate(values)


def _inverse_kernel(matrix: sparse.csr_array, authors: np.ndarray) -> np.ndarray:
    """There are far fewer files than n-grams, so the regression is solved among the files."""
    from scipy.linalg import inv

    products = Products(matrix)
    kernel = np.empty((len(authors), len(authors)), np.float32)
    for start in range(0, len(authors), _KERNEL_ROWS):
        rows = slice(start, start + _KERNEL_ROWS)
        kernel[rows] = products.between(rows, slice(None))
    # Each file of a prolific author counts for a little less.
    sizes = np.bincount(authors)
    np.fill_diagonal(kernel, products.own + _PENALTY * np.sqrt(sizes[authors] / sizes.mean()))
    return inv(kernel.T, overwrite_a=True, check_finite=False)


def _convincing_score(inverse: np.ndarray, duals: np.ndarray, authors: np.ndarray) -> float:
    """Halfway between a typical file by a known author and a typical file by a stranger.

    Ridge regression gives both without refitting: the first by leaving out one file, the second by
    leaving out all the files of one author.
    """
    own = 1 - duals[np.arange(len(authors)), authors] / inverse.diagonal()
    strangers = np.empty(len(authors))
    for author in range(duals.shape[1]):
        rows = np.flatnonzero(authors == author)
        scores = -np.linalg.solve(inverse[np.ix_(rows, rows)], duals[rows])
        strangers[rows] = np.delete(scores, author, axis=1).max(axis=1)
    return max(float(np.median(own) + np.median(strangers)) / 2, _LEAST_CONVINCING)
