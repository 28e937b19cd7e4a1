"""Compares every file with every other, and ranks the pairs."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from speechplag.code.files import Code, CodeFolder, read_code
from speechplag.code.matches import LineMatch, find_matches
from speechplag.code.pairs import PairTable, measure_pairs, own_code
from speechplag.code.reuse_model import ReuseModel, load_reuse_model
from speechplag.code.syntax import Syntax
from speechplag.errors import InputError
from speechplag.io.writing import write_table

#: Every pair of 1,414 files, and about as many rows as a spreadsheet opens.
MOST_PAIRS = 1_000_000
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True, slots=True)
class Pair:
    a: str
    b: str
    score: float
    reused: bool
    features: Mapping[str, float]


class RankedPairs:
    """The ranked pairs. Iterating gives each as a `Pair`, highest score first."""

    def __init__(self, folder: CodeFolder, parsed: list[Syntax], model: ReuseModel, top: int) -> None:
        self.folder = folder
        self.model = model
        self._parsed = dict(zip((file.id for file in folder.files), parsed, strict=True))
        #: All pairs, and those marked as re-used, whether or not they are among the `top` kept.
        self.compared = self.reused = 0
        kept: list[PairTable] = []
        scores, marks = np.zeros(0), np.zeros(0, bool)
        for block in measure_pairs(parsed, model.features):
            new_scores, new_marks = model.judge(block, len(parsed))
            self.compared += len(block)
            self.reused += int(new_marks.sum())
            scores, marks = np.append(scores, new_scores), np.append(marks, new_marks)
            best = _highest(scores, top)
            kept, scores, marks = [PairTable.joined([*kept, block]).take(best)], scores[best], marks[best]
        self._table, self._scores, self._marks = kept[0], scores, marks

    def __len__(self) -> int:
        return len(self._table)

    def __iter__(self) -> Iterator[Pair]:
        for (a, b, score, reused), values in zip(self._rows(), self._table.features, strict=True):
            features = dict(zip(self.model.features, values.tolist(), strict=True))
            yield Pair(a, b, score, bool(reused), features)

    def matches(self, pair: Pair) -> list[LineMatch]:
        """Where the two files agree. Starter code is left out."""
        return find_matches(self._parsed[pair.a], self._parsed[pair.b])

    def write_table(self, path: str | os.PathLike[str]) -> None:
        """Write the columns a, b, score and reused to a CSV, TSV or Excel file, by the ending of `path`."""
        write_table(path, ["a", "b", "score", "reused"], self._rows())

    def _rows(self) -> Iterator[tuple[str, str, float, int]]:
        ids = np.array(list(self._parsed), object)
        for start in range(0, len(self), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            a, b = ids[self._table.files[rows]].T.tolist()
            scores, marks = self._scores[rows].round(8).tolist(), self._marks[rows].astype(int).tolist()
            yield from zip(a, b, scores, marks, strict=True)


def compare(
    code: Code,
    *,
    starter: Code | None = None,
    model: ReuseModel | str | os.PathLike[str] | None = None,
    method: str | None = None,
    top: int = MOST_PAIRS,
) -> RankedPairs:
    """Score every pair of Java and C files, and keep the `top` highest.

    Args:
        code: A folder or ZIP, or files that are already read.
        starter: Code that everyone was given, which counts for nothing.
        model: A model from `train_reuse`, or its file.
        method: In place of `model`, one of the shipped `METHODS`; "overlap" by default.

    Returns:
        The pairs, highest score first.

    Raises:
        InputError: There are fewer than two files, or the code or the starter cannot be used.
        ModelError: The model cannot be read, the method is unknown, or both are given.
    """
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}")
    chosen = load_reuse_model(model, method)
    folder = read_code(code, starter=starter)
    return RankedPairs(folder, own_code(folder.files, starter), chosen, top)


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The places of the highest scores, in falling order; ties keep their order."""
    least = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = np.flatnonzero(scores >= least)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
