"""CSV and TSV files, whichever separator the spreadsheet's country uses."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.columns import TITLE_ROWS, Columns

_HEAD_CHARACTERS = 200_000


@dataclass(frozen=True, slots=True)
class Record:
    #: The row's number as a spreadsheet shows it.
    number: int
    cells: list[str]
    #: The row exactly as it stands in the file.
    written: str


def lines_of(text: str, name: object) -> Iterator[str]:
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    while line := lines.readline(limits.LINE_CHARACTERS + 1):
        limits.check_count(len(line), limits.LINE_CHARACTERS, "characters in one line", name)
        yield line


def find_delimiter(text: str, columns: Columns, name: object) -> str:
    """The separator under which a row near the top is the header."""
    head = text[:_HEAD_CHARACTERS]
    _allow_long_cells()
    candidates = []
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=True)
        for row in islice((row for row in rows if "".join(row).strip()), TITLE_ROWS + 1):
            if not columns.missing(row):
                return delimiter
            candidates.append(row)
    raise columns.not_found(candidates, name)


def read_records(text: str, delimiter: str, name: object) -> Iterator[Record]:
    taken: list[str] = []

    def take(lines: Iterator[str]) -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    _allow_long_cells()
    rows = csv.reader(take(lines_of(text, name)), delimiter=delimiter, skipinitialspace=True, strict=True)
    del text
    number = 0
    while True:
        try:
            records = [(next(rows), "".join(taken))]
        except StopIteration:
            return
        except csv.Error:
            records = _badly_quoted(taken, delimiter, f"{name}, row {number + 1}")
        for cells, written in records:
            number += 1
            yield Record(number, cells, written)
        limits.check_count(number // 2, limits.ROWS, "rows", name)
        taken.clear()


def _badly_quoted(lines: list[str], delimiter: str, place: str) -> list[tuple[list[str], str]]:
    """Read leniently, an open quotation mark would swallow the rows below it without a sign."""
    if delimiter == "\t":
        # Most programs write tab-separated text with no quoting at all.
        return [(line.rstrip("\r\n").split("\t"), line) for line in lines]
    if len(lines) == 1 and lines[0].count('"') % 2 == 0:
        return [(next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)), lines[0])]
    raise InputError(
        f"{place}: a quotation mark is never closed, or one inside a cell is not doubled "
        f"({lines[0].strip()[:40]!r})"
    )


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
