"""N-grams as 64-bit hashes, and the products of every file's n-grams with every other's."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

MIXER = np.uint64(0x9E3779B97F4A7C15)
# Columns held by this share of the files are quicker to multiply as a dense block.
_DENSE_SHARE = 0.04


def word_codes(words: Iterable[str]) -> np.ndarray:
    """A number for each word that is the same on every machine."""
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64)


def spelling_ngrams(text: str, n: int) -> np.ndarray:
    """Character n-grams that ignore case and spacing."""
    return ngrams(character_codes("".join(text.lower().split())), n)


def character_codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.uint64)


def ngrams(codes: np.ndarray, n: int, salt: int = 0) -> np.ndarray:
    """The hash of each run of `n` codes, in order. `salt` keeps unlike kinds of n-gram apart."""
    count = max(len(codes) - n + 1, 0)
    hashes = np.full(count, n + (salt << 40), np.uint64) * MIXER
    for offset in range(n):
        hashes += codes[offset : offset + count]
        hashes *= MIXER
    return hashes


def count_matrix(documents: Iterable[np.ndarray]) -> tuple[sparse.csr_array, np.ndarray]:
    """Counts with a row for each document, and the sorted hashes that the columns stand for."""
    hashes, counts = zip(*(np.unique(document, return_counts=True) for document in documents), strict=True)
    return hash_matrix(hashes, np.concatenate(counts, dtype=np.float32))


def hash_matrix(documents: Sequence[np.ndarray], values: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """As `count_matrix`, with a value for each of the documents' hashes, none of which a document repeats."""
    vocabulary, columns = np.unique(np.concatenate(documents), return_inverse=True)
    starts = np.cumsum([0, *map(len, documents)])
    return sparse.csr_array((values, columns, starts), shape=(len(documents), len(vocabulary))), vocabulary


def holders(matrix: sparse.csr_array) -> np.ndarray:
    """How many rows use each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def padded_count(files: int) -> float:
    """With imagined files that share nothing, or whatever two lone files share would count as universal."""
    return files + max(20 / files, 3)


class Products:
    """Dot products between the rows of a matrix, a block at a time."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        #: Each row with itself. `between` is right only for two different rows.
        self.own: np.ndarray = matrix.power(2).sum(axis=1)
        held = holders(matrix)
        common = held > max(_DENSE_SHARE * matrix.shape[0], 1)
        self._dense = matrix[:, np.flatnonzero(common)].toarray()
        self._sparse = matrix[:, np.flatnonzero(~common & (held > 1))]

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        products = self._dense[rows] @ self._dense[columns].T
        products += (self._sparse[rows] @ self._sparse[columns].T).toarray()
        return products


class Cosines:
    """Cosines between the rows of a matrix. An empty row resembles nothing.

    `slack` is added to each row's squared length, so that rows holding little cannot come near 1.
    """

    def __init__(self, matrix: sparse.csr_array | Sequence[Sequence[float]], slack: float = 0.0) -> None:
        self._products = Products(sparse.csr_array(matrix, dtype=np.float32))
        self._lengths = np.sqrt(np.maximum(self._products.own + slack, 1e-9))

    def between(self, rows: slice, columns: slice) -> np.ndarray:
        return self._products.between(rows, columns) / np.outer(self._lengths[rows], self._lengths[columns])
