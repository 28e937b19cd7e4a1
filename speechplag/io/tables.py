"""Reads CSV, TSV, Excel and JSON Lines files into rows of text."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io import delimited, limits, workbooks
from speechplag.io.columns import Columns, HeaderError
from speechplag.io.decoding import decode
from speechplag.io.writing import FORMULA_STARTS

JSON_SUFFIXES = frozenset({".jsonl", ".ndjson"})
TABLE_SUFFIXES = JSON_SUFFIXES | {".csv", ".tsv", ".tab", ".xlsx", ".xlsm"}
UNREAD_TABLE_SUFFIXES = frozenset({".xls", ".xlsb", ".ods", ".numbers", ".parquet", ".json"})

_ESCAPED_FORMULA_STARTS = tuple("'" + start for start in FORMULA_STARTS)


@dataclass(frozen=True, slots=True)
class Row:
    #: As a spreadsheet shows it, or the line of a JSON Lines file.
    number: int
    cells: dict[str, str]


@dataclass(frozen=True, slots=True)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]
    #: 0 in JSON Lines.
    header_number: int = 0


def read_table(path: Path, columns: Columns) -> Table:
    """Read a table that has `columns`. Raises `HeaderError` if it lacks them, and else `InputError`."""
    return parse_table(table_bytes(path), str(path), columns)


def table_bytes(path: Path) -> bytes:
    try:
        limits.check_size(path.stat().st_size, limits.TABLE_BYTES, path)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from error


def parse_table(data: bytes, name: str, columns: Columns) -> Table:
    """Cells come without surrounding space, and empty rows are left out."""
    suffix = Path(name).suffix.lower()
    if suffix in UNREAD_TABLE_SUFFIXES:
        raise InputError(f"{name}: {suffix} tables are not read; save it as .xlsx, .csv or .jsonl")
    if is_workbook(data):
        with workbooks.open_workbook(data, name) as book:
            sheet = workbooks.find_sheet(book, columns, name)
            table = from_grid(workbooks.sheet_rows(sheet), columns, name)
            _fill_merged(table, workbooks.merged_rows(sheet), columns)
            return table
    text, _ = decode(data, name)
    del data
    if suffix in JSON_SUFFIXES:
        return _from_json(delimited.split_lines(text, name), columns, name)
    records = delimited.read_records(text, delimited.find_delimiter(text, columns, name), name)
    del text
    return from_grid((cells for cells, _ in records), columns, name)


def read_if_table(path: Path, columns: Columns) -> Table | None:
    """As `read_table` for a table's name, or a .txt table as Excel saves one. Anything else gives None."""
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES | UNREAD_TABLE_SUFFIXES and not path.is_dir():
        return read_table(path, columns)
    if suffix == ".txt":
        with suppress(OSError, HeaderError), path.open("rb") as file:
            if re.search(rb'(?im)(^\W*|[\t,;] *"?)id"? *([\t,;]|\r?$)', file.read(2000).replace(b"\0", b"")):
                return read_table(path, columns)
    return None


def is_workbook(data: bytes) -> bool:
    # The second is the old Excel format, and also a workbook with a password.
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def check_ids(table: Table) -> None:
    """Refuse a table in which an id is empty or repeats itself."""
    numbers: dict[str, list[int]] = {}
    for row in table.rows:
        numbers.setdefault(row.cells.get("id", ""), []).append(row.number)
    if "" in numbers:
        raise InputError(f"{table.name} has no id in {name_rows(numbers[''])}")
    if repeats := [f"{id[:80]!r} in {name_rows(rows)}" for id, rows in numbers.items() if len(rows) > 1]:
        raise InputError(f"{table.name} has a duplicate id: {abridged(repeats, 5, '; ')}")


def name_rows(numbers: list[int]) -> str:
    return ("rows " if len(numbers) > 1 else "row ") + abridged(numbers, 5, ", ")


def abridged(things: Sequence[object], shown: int, separator: str) -> str:
    """A list for a message, such as "2, 3, and 40 more"."""
    rest = [f"and {len(things) - shown:,} more"] if len(things) > shown else []
    return separator.join([*map(str, things[:shown]), *rest])


def from_grid(lines: Iterable[list[str]], columns: Columns, name: str) -> Table:
    grid = enumerate(lines, 1)
    header_number, headings = next(((n, row) for n, row in grid if not columns.missing(row)), (0, []))
    if not headings:
        raise columns.not_found([], name)
    headings = [_clean_cell(heading) for heading in headings]
    while not headings[-1]:
        headings.pop()
    names, width = columns.names(headings, name), len(headings)
    rows: list[Row] = []
    most_rows = min(limits.ROWS, limits.CELLS // width)
    for number, written in grid:
        cells = [_clean_cell(cell) for cell in written[:width]]
        if len(written) > width and "".join(written[width:]).strip():
            raise InputError(
                f"{name}, row {number}: there are more cells than the header has names; "
                "name every column, and put quotation marks around text that holds the separator"
            )
        # Files that were joined end to end repeat their header.
        if not any(cells) or cells == headings:
            continue
        cells += [""] * (width - len(cells))
        rows.append(Row(number, dict(zip(names, cells, strict=False))))
        if len(rows) > most_rows:
            limits.check_count(len(rows), limits.ROWS, "rows", name)
            limits.check_count(len(rows) * width, limits.CELLS, "cells", name)
    for unnamed in (column for column, heading in zip(names, headings, strict=True) if not heading):
        if not any(row.cells[unnamed] for row in rows):
            for row in rows:
                del row.cells[unnamed]
    return Table(name, names, rows, header_number)


def _fill_merged(table: Table, merges: Iterable[tuple[int, range]], columns: Columns) -> None:
    """A speaker's name in a cell merged over her rows is stored in the first row only."""
    known = [row.number for row in table.rows]
    for index, numbers in merges:
        if index < len(table.columns) and (column := table.columns[index]) in (*columns.optional, "item"):
            merged = table.rows[bisect_left(known, numbers.start) : bisect_left(known, numbers.stop)]
            for row in merged[1:]:
                row.cells[column] = merged[0].cells[column]


def _clean_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith(_ESCAPED_FORMULA_STARTS) else cell


def _from_json(lines: Iterable[str], columns: Columns, name: str) -> Table:
    names_for = lru_cache(lambda keys: columns.names(keys, name))
    names: dict[str, str] = {}
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        limits.check_count(number // 2, limits.ROWS, "rows", name)
        if line.strip() and (record := _json_object(line, f"{name}, line {number}")):
            cells = dict(zip(names_for(tuple(record)), map(value_text, record.values()), strict=True))
            names |= cells
            if any(cells.values()):
                rows.append(Row(number, cells))
            limits.check_count(len(rows), limits.ROWS, "rows", name)
            limits.check_count(len(rows) * len(names), limits.CELLS, "cells", name)
    if names and columns.missing(names):
        raise columns.not_found([list(names)], name)
    return Table(name, list(names), rows)


def _json_object(line: str, where: str) -> dict[str, object]:
    try:
        record = json.loads(line.lstrip("\ufeff"), strict=False, parse_constant=lambda _: None)
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{where}: each line must be one whole JSON object, not {line.strip()[:40]!r}")
    return record


def value_text(value: object) -> str:
    """A value of JSON or of a DataFrame as a cell's text."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # pandas writes 2.0 for 2 in any column with a gap.
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which nothing else can store.
    return text if text.isascii() else text.encode(errors="replace").decode()
