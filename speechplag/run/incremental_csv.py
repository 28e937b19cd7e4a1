"""Writes a large CSV file again by copying the rows that have not changed from its last edition."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from speechplag.io.atomic_write import atomic_write
from speechplag.io.writing import escape_formula
from speechplag.version import __version__

#: Gives the rows that have these numbers, in that order.
Rows = Callable[[list[int]], Iterable[Iterable[object]]]

_COPIED_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Edition:
    """Where each row stands in a file, as it was written. It holds none of the file's text."""

    #: Changes when anything else writes to the file.
    stamp: str
    #: How far the rows' changes had come.
    cursor: int
    numbers: NDArray[np.uint32]
    #: In bytes.
    lengths: NDArray[np.uint32]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, stamp=self.stamp, cursor=self.cursor, numbers=self.numbers, lengths=self.lengths)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Edition:
        arrays = np.load(io.BytesIO(stored))
        return cls(str(arrays["stamp"]), int(arrays["cursor"]), arrays["numbers"], arrays["lengths"])


def rewrite(
    path: Path,
    header: Sequence[str],
    numbers: Sequence[int],
    rows: Rows,
    last: Edition | None,
    changed: Iterable[int],
    cursor: int,
    basis: str = "",
) -> Edition:
    """Write the same bytes as `write_table` would.

    `changed` are the rows that differ since `last`. With another `basis` than it had, any row may.
    """
    heading = next(csv_lines(header, []))
    order = np.array(numbers, np.uint32)
    with atomic_write(path) as partial, partial.open("wb") as out, ExitStack() as stack:
        old = stack.enter_context(path.open("rb")) if last and last.stamp == basis + _stamp(path) else None
        starts, lengths = np.full(len(order), -1), np.zeros(len(order), np.uint32)
        if last and old and old.read(len(heading)) == heading:
            starts, lengths = _places(last, len(heading), order, changed)
        fresh = _lines(rows(order[starts < 0].tolist()))
        out.write(heading)
        # A stretch is one new row, or as many as stood together in the old file.
        is_first = (starts < 0) | (starts != np.append(-1, starts + lengths)[:-1])
        firsts = np.flatnonzero(is_first).tolist()
        for first, end in zip(firsts, [*firsts[1:], len(order)], strict=False):
            if old and starts[first] >= 0:
                _copy(old, out, int(starts[first]), int(lengths[first:end].sum()))
            else:
                lengths[first] = out.write(next(fresh))
    return Edition(basis + _stamp(path), cursor, order, lengths)


def _places(
    last: Edition, offset: int, order: NDArray[np.uint32], changed: Iterable[int]
) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """Each row's start and length in the old file, or -1 and 0 if it must be written anew."""
    size = 1 + int(max(order.max(initial=0), last.numbers.max(initial=0)))
    starts, lengths = np.full(size, -1), np.zeros(size, np.uint32)
    starts[last.numbers] = offset + np.cumsum(last.lengths, dtype=np.int64) - last.lengths
    lengths[last.numbers] = last.lengths
    stale = [number for number in changed if number < size]
    starts[stale], lengths[stale] = -1, 0
    return starts[order], lengths[order]


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    """The file that `write_table` would write, a row at a time."""
    yield codecs.BOM_UTF8 + next(_lines([header]))
    yield from _lines(rows)


def _lines(rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    for row in rows:
        writer.writerow(map(escape_formula, row))
        yield text.getvalue().encode(errors="replace")
        text.seek(0)
        text.truncate()


def _copy(old: BinaryIO, out: BinaryIO, start: int, length: int) -> None:
    old.seek(start)
    for done in range(0, length, _COPIED_AT_ONCE):
        out.write(old.read(min(_COPIED_AT_ONCE, length - done)))


def _stamp(path: Path) -> str:
    if not path.is_file():
        return ""
    stat = path.stat()
    return f"{__version__} {stat.st_size} {stat.st_mtime_ns} {stat.st_ino}"
