"""Finds the lines on which two files agree, in whatever order they come."""

from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from speechplag.code.overlap import LOGIC_RUN
from speechplag.code.shapes import shape_of
from speechplag.code.syntax import Syntax

# Long runs are claimed first, so that a common idiom cannot take a piece out of one.
_SHORTEST_RUNS = (64, 24, 12, LOGIC_RUN)
# Keeps the search linear in code that repeats itself.
_MOST_CANDIDATES = 16


@dataclass(frozen=True, slots=True)
class LineMatch:
    """A stretch of one file that follows a stretch of the other, apart from names and strings."""

    #: First and last line, counted from 1.
    a_lines: tuple[int, int]
    b_lines: tuple[int, int]
    tokens: int


class _Run(NamedTuple):
    a_start: int
    b_start: int
    tokens: int


def find_matches(a: Syntax, b: Syntax) -> list[LineMatch]:
    """Matches that do not overlap in tokens, in the order of the first file."""
    shapes = shape_of(a), shape_of(b)
    a_lines, b_lines = a.lines()[shapes[0].places], b.lines()[shapes[1].places]
    a_grams, b_grams = (shape.renamed_ngrams(LOGIC_RUN).tolist() for shape in shapes)
    runs = [run for shortest in _SHORTEST_RUNS for run in _claim_runs(a_grams, b_grams, shortest)]
    return [LineMatch(_span(a_lines, i, size), _span(b_lines, j, size), size) for i, j, size in sorted(runs)]


def _span(lines: np.ndarray, start: int, size: int) -> tuple[int, int]:
    return int(lines[start, 0]), int(lines[start + size - 1, 1])


def _claim_runs(a: list[int | None], b: list[int | None], shortest: int) -> list[_Run]:
    """Greedy string tiling: the runs at least this long, whose n-grams then become None."""
    places: dict[int, list[int]] = {}
    for j in reversed(range(len(b))):
        if (gram := b[j]) is not None:
            places.setdefault(gram, []).append(j)
    runs = []
    for i, gram in enumerate(a):
        if gram is None or gram not in places:
            continue
        free = places[gram]
        while free and b[free[-1]] is None:
            free.pop()
        candidates = islice(reversed(free), _MOST_CANDIDATES)
        count, j = max(((_agreeing(a, i, b, j), j) for j in candidates), default=(0, 0), key=lambda c: c[0])
        size = count + LOGIC_RUN - 1
        if size >= shortest:
            runs.append(_Run(i, j, size))
            for grams, start in ((a, i), (b, j)):
                touched = slice(max(start - LOGIC_RUN + 1, 0), start + size)
                grams[touched] = [None] * len(grams[touched])
    return runs


def _agreeing(a: list[int | None], i: int, b: list[int | None], j: int) -> int:
    count, most = 0, min(len(a) - i, len(b) - j)
    while count < most and a[i + count] is not None and a[i + count] == b[j + count]:
        count += 1
    return count
