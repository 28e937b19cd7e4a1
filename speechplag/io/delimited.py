"""CSV and TSV files, whichever separator the spreadsheet's country uses."""

import csv
import io
from collections.abc import Iterator

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.columns import Columns, top_rows

_HEAD_CHARACTERS = 200_000
csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))


def split_lines(text: str, name: object) -> Iterator[str]:
    # StringIO would hold four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    del text
    while line := lines.readline(limits.LINE_CHARACTERS + 1):
        limits.check_count(len(line), limits.LINE_CHARACTERS, "characters in one line", name)
        yield line


def find_delimiter(text: str, columns: Columns, name: object) -> str:
    """The separator under which a row near the top is the header."""
    candidates = []
    for delimiter in ",;\t|":
        head = io.StringIO(text[:_HEAD_CHARACTERS], newline="")
        candidates += top_rows(csv.reader(head, delimiter=delimiter, skipinitialspace=True))
        if not all(map(columns.missing, candidates)):
            return delimiter
    raise columns.not_found(candidates, name)


def read_records(text: str, delimiter: str, name: object) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, and the row exactly as it stands in the file."""
    consumed: list[str] = []

    def remember(line: str) -> str:
        consumed.append(line)
        return line

    lines = map(remember, split_lines(text, name))
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    del text
    count = 0
    while True:
        try:
            records = [(next(rows), "".join(consumed))]
        except StopIteration:
            return
        except csv.Error:
            records = _badly_quoted(consumed, delimiter, f"{name}, row {count + 1}")
        yield from records
        count += len(records)
        limits.check_count(count // 2, limits.ROWS, "rows", name)
        consumed.clear()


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
