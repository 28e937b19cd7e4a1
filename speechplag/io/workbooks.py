"""Excel workbooks, read as the text that Excel shows."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.columns import Columns, top_rows

#: Excel holds no more in a cell.
CELL_CHARACTERS = 32_767
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


def check_unpacked_size(data: bytes, limit: int, name: object) -> None:
    """Office files are ZIPs, so a small one can hold a great deal."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [part for part in archive.infolist() if "/media/" not in part.filename]
        limits.check_size(sum(part.file_size for part in parts), limit, f"{name}, unpacked,")
        limits.check_size(sum(part.file_size for part in archive.infolist()), 5 * limit, f"{name}, unpacked,")


@contextmanager
def open_workbook(data: bytes, name: object, *, read_only: bool = True) -> Iterator[Any]:
    import openpyxl

    try:
        check_unpacked_size(data, limits.TABLE_BYTES, name)
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(data), read_only=read_only, data_only=read_only, rich_text=not read_only
            )
            with closing(book):
                yield book
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises whatever its parser happens to meet.
        raise InputError(f"{name} cannot be read as an Excel workbook; save it as .xlsx or .csv") from error


def find_sheet(book: Any, columns: Columns, name: object) -> Any:
    """The one visible sheet that has the columns."""
    sheets, candidates = [], []
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            head = top_rows(sheet_rows(sheet))
            candidates += head
            if any(not columns.missing(cells) for cells in head):
                sheets.append(sheet)
    if not sheets:
        raise columns.not_found(candidates, name)
    if len(sheets) > 1:
        titles = " and ".join(repr(sheet.title) for sheet in sheets)
        raise InputError(f"{name} has a table on each of the sheets {titles}; give each a file of its own")
    return sheets[0]


def sheet_rows(sheet: Any) -> Iterator[list[str]]:
    if sheet.parent.read_only:
        # Many programs state a wrong size, and the rows beyond it would be dropped.
        sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(), 1):
        limits.check_count(number // 2, limits.ROWS, "rows", f"sheet {sheet.title!r}")
        yield [_cell_text(cell) for cell in row]


def merged_rows(sheet: Any) -> Iterator[tuple[int, range]]:
    """The column (from 0) and the row numbers of each merged cell of a read-only sheet."""
    from openpyxl.utils import column_index_from_string

    # openpyxl tells of merged cells only after loading a whole sheet into memory.
    with sheet._get_source() as source:
        rest = b""
        while block := source.read(limits.MB):
            whole, _, rest = (rest[-200:] + block).rpartition(b">")
            for column, first, last in _MERGE.findall(whole):
                yield column_index_from_string(column.decode()) - 1, range(int(first), int(last) + 1)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return value.replace("_x000D_", "")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value % 1 == 0:
        # An id such as 007 is often the number 7 with the format 000.
        return str(int(value)).zfill(0 if cell.number_format.strip("0") else len(cell.number_format))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def set_text(cell: Any, text: str) -> None:
    """Fill a cell so that it is text, also after someone edits it."""
    text = _NOT_XML.sub(" ", text)
    cell.value = text if len(text) <= CELL_CHARACTERS else text[: CELL_CHARACTERS - 1] + "…"
    cell.data_type = "s"
    if text.startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
