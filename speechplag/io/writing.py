"""Writes tables that a spreadsheet opens safely, whole or not at all."""

import csv
import math
import os
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path

from speechplag.io import limits, workbooks
from speechplag.io.atomic_write import atomic_write

FORMULA_STARTS = ("=", "+", "-", "@")
_EXCEL_ROWS = 1_048_576


def write_table(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Iterable[object]]
) -> None:
    """Write an Excel workbook if `path` ends in .xlsx, a TSV file for .tsv, and else a CSV file.

    Rows are taken one at a time. Pass numbers as numbers: the string "-1.5" is text, and is escaped
    as text. None and NaN give empty cells; True and False give 1 and 0.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    with atomic_write(path) as partial:
        if suffix == ".xlsx":
            with workbooks.spooling_in(partial.parent):
                _write_workbook(partial, chain([header], rows), path)
            return
        # Without the byte order mark, Excel reads accents in the system's legacy encoding.
        with partial.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerows(map(escape_formula, row) for row in chain([header], rows))


def escape_formula(value: object) -> object:
    """The value as a CSV cell that a spreadsheet will not take for a formula."""
    if type(value) not in (str, int):  # These are most cells, and need no converting.
        value = _cell_value(value)
    return "'" + value if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _cell_value(value: object) -> object:
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float | int | Real):
        return None if math.isnan(value) else value
    return str(value)


def _write_workbook(partial: Path, rows: Iterable[Iterable[object]], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("speechplag")
    sheet.freeze_panes = "A2"

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet)
        workbooks.set_text(cell, value)
        return cell if value else None

    for number, row in enumerate(rows, 1):
        limits.check_count(number, _EXCEL_ROWS, "rows", path)
        sheet.append([as_cell(_cell_value(value)) for value in row])
    book.save(partial)
