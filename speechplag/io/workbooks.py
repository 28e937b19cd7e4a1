"""Excel workbooks, read as the text that Excel shows."""

import datetime
import io
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.columns import Columns, top_rows

#: Excel holds no more in a cell.
CELL_CHARACTERS = 32_767
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_AREA = re.compile(rb'(?:mergeCell|hyperlink) [^<>]{0,200}?ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_AREA_CELLS = 200_000
_spool_folder: ContextVar[Path | None] = ContextVar("spool_folder", default=None)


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
        if not read_only:
            _check_areas(data, name)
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


def _check_areas(data: bytes, name: object) -> None:
    """To edit a workbook, openpyxl makes an object for each cell of a merged or linked area."""
    from openpyxl.worksheet.cell_range import CellRange

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        sheets = (archive.read(part) for part in archive.namelist() if "/worksheets/" in part)
        sizes = (CellRange(area.decode()).size for sheet in sheets for area in _AREA.findall(sheet))
        cells = sum(size["rows"] * size["columns"] for size in sizes)
    limits.check_count(cells, _AREA_CELLS, "merged or linked cells", name)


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
    """Every row from the first, each as far as its last filled cell. Formatting alone fills no cell."""
    expected = 1
    for number, cells in groupby(_stored_cells(sheet), attrgetter("row")):
        texts = {cell.column: text for cell in cells if (text := _cell_text(cell)).strip()}
        if texts:
            limits.check_count(number // 2, limits.ROWS, "rows", f"sheet {sheet.title!r}")
            yield from ([] for _ in range(expected, number))
            row = [""] * max(texts)
            for column, text in texts.items():
                row[column - 1] = text
            yield row
            expected = number + 1


def has_formulas(book: Any) -> bool:
    return any(cell.data_type == "f" for sheet in book.worksheets for cell in _stored_cells(sheet))


def _stored_cells(sheet: Any) -> Iterator[Any]:
    """The cells that the file holds. `iter_rows` would make up all that lie between them."""
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    if not book.read_only:
        yield from (cell for _, cell in sorted(sheet._cells.items()))
        return
    with sheet._get_source() as source:
        formats = {"date_formats": book._date_formats, "timedelta_formats": book._timedelta_formats}
        parser = WorkSheetParser(source, sheet._shared_strings, data_only=True, epoch=book.epoch, **formats)
        for _, cells in parser.parse():
            yield from (ReadOnlyCell(sheet, **cell) for cell in cells)


@contextmanager
def spooling_in(folder: Path) -> Iterator[None]:
    """While openpyxl writes a sheet, it keeps it in a file. Have that in `folder`, not among the system's."""
    from openpyxl.worksheet import _writer

    _writer.NamedTemporaryFile = _spool_file
    token = _spool_folder.set(folder)
    try:
        yield
    finally:
        _spool_folder.reset(token)


def _spool_file(**options: Any) -> Any:
    return tempfile.NamedTemporaryFile(**options, dir=_spool_folder.get())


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
