"""Measures every pair of a set of files, in blocks of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from speechplag.code import overlap, paper_features
from speechplag.code.files import Code, CodeFile, read_code
from speechplag.code.starter import without_starter
from speechplag.code.syntax import Syntax, parse
from speechplag.errors import InputError

FEATURES = overlap.FEATURES | paper_features.FEATURES
_BLOCK_PAIRS = 2_000_000


@dataclass(frozen=True, slots=True)
class PairTable:
    #: The two files of each pair by number, the lower first; shape (pairs, 2).
    files: np.ndarray
    #: Shape (pairs, features), each from 0 to 1.
    features: np.ndarray
    #: Whether one file is Java and the other C.
    across: np.ndarray

    def __len__(self) -> int:
        return len(self.files)

    def take(self, rows: np.ndarray) -> PairTable:
        return PairTable(self.files[rows], self.features[rows], self.across[rows])

    @staticmethod
    def joined(tables: Sequence[PairTable]) -> PairTable:
        columns = zip(*((table.files, table.features, table.across) for table in tables), strict=True)
        return PairTable(*map(np.concatenate, columns))


def own_code(files: Sequence[CodeFile], starter: Code | None) -> list[Syntax]:
    """Each file parsed, without any starter code."""
    if len(files) < 2:
        raise InputError("comparing code takes at least two .java, .c or .h files")
    parsed = (parse(file.text, file.language, file.id) for file in files)
    if starter is None:
        return list(parsed)
    folder = read_code(starter)
    # Going on would report everyone who used the missing part.
    if folder.unreadable or not folder.files:
        cause = folder.unreadable[0].reason if folder.unreadable else "it has no files"
        raise InputError(f"the starter code cannot be used: {cause}")
    return list(without_starter(parsed, [parse(file.text, file.language, file.id) for file in folder.files]))


def measure_pairs(files: Sequence[Syntax], features: Sequence[str]) -> Iterator[PairTable]:
    ours = overlap.overlap_measures(files) if overlap.FEATURES.keys() & features else {}
    measures = [ours.get(name) or paper_features.paper_measure(name, files) for name in features]
    is_java = np.array([file.language == "java" for file in files])
    step = max(_BLOCK_PAIRS // len(files), 1)
    for start in range(0, len(files) - 1, step):
        rows, columns = slice(start, min(start + step, len(files))), slice(start, None)
        above = np.triu_indices(rows.stop - start, 1, len(files) - start)
        values = np.column_stack([measure.between(rows, columns)[above] for measure in measures])
        numbers = np.column_stack(above).astype(np.int32) + start
        yield PairTable(numbers, np.minimum(values, 1), is_java[numbers[:, 0]] != is_java[numbers[:, 1]])
