"""Changes rows of a user's table. Titles, other columns and other rows stay as they were written."""

import codecs
import csv
import hashlib
import io
import json
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io import delimited, workbooks
from speechplag.io.atomic_write import atomic_write
from speechplag.io.cache import cache_folder, temporary_folder
from speechplag.io.columns import Columns
from speechplag.io.decoding import decode
from speechplag.io.tables import JSON_SUFFIXES, Table, is_workbook, parse_table, table_bytes
from speechplag.io.writing import escape_formula, write_table

# openpyxl drops these when it saves, as it does the computed values of formulas.
_FRAGILE_PARTS = re.compile(r"xl/(drawings|charts|media|pivot|tables|vba|threaded|slicer|external)")


@dataclass
class Edit:
    """Changes to one table. Cells are given by column name, and columns are added as needed."""

    #: New cells by row number. None deletes the row.
    changed: dict[int, dict[str, str] | None] = field(default_factory=dict)
    appended: list[dict[str, str]] = field(default_factory=list)

    def filled_cells(self) -> Iterator[tuple[str, str]]:
        for cells in filter(None, [*self.changed.values(), *self.appended]):
            yield from ((name, cell) for name, cell in cells.items() if cell)

    def new_columns(self, table: Table) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.filled_cells() if name not in table.columns))


def locked(path: Path) -> AbstractContextManager[object]:
    """Keeps others from editing a table or a bank between reading it and writing it."""
    from filelock import FileLock

    key = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]
    # One lock object for each path, so that a thread which holds it may take it again.
    return FileLock(cache_folder("locks") / f"bank-{key}.lock", is_singleton=True)


def edit_table(path: Path, columns: Columns, edit: Edit) -> None:
    """Make all the changes or none. A table that does not exist is created."""
    data = table_bytes(path) if path.exists() else b""
    suffix = path.suffix.lower()
    too_long = any(len(cell) > workbooks.CELL_CHARACTERS for _, cell in edit.filled_cells())
    if too_long and (is_workbook(data) or suffix == ".xlsx"):
        raise InputError(f"the text is too long for a cell of {path}; use a .csv table or a folder")
    if suffix in JSON_SUFFIXES:
        edited = _edited_json(decode(data, path)[0], columns, edit)
    elif not data:
        write_table(path, list(edit.appended[0]), (cells.values() for cells in edit.appended))
        return
    else:
        editor = _edited_workbook if is_workbook(data) else _edited_csv
        edited = editor(data, parse_table(data, str(path), columns), columns, edit)
    # A text that was rebuilt from candidates' words is for the table's owner alone.
    is_personal = any(name == "from_speakers" for name, _ in edit.filled_cells())
    with atomic_write(path, keep_permissions=not is_personal) as partial:
        partial.write_bytes(edited)


def _edited_json(text: str, columns: Columns, edit: Edit) -> bytes:
    def line(cells: dict[str, str], old: str = "{}") -> str:
        record = json.loads(old.lstrip("\ufeff"), strict=False)
        kept = {key: value for key, value in record.items() if columns.name(key) not in cells}
        filled = {name: cell for name, cell in cells.items() if cell}
        return json.dumps(filled | kept, ensure_ascii=False) + "\n"

    lines = [old if old.endswith(("\n", "\r")) else old + "\n" for old in delimited.split_lines(text, "")]
    for number, cells in edit.changed.items():
        lines[number - 1] = line(cells, lines[number - 1]) if cells else ""
    return "".join([*lines, *map(line, edit.appended)]).encode(errors="replace")


def _edited_csv(data: bytes, table: Table, columns: Columns, edit: Edit) -> bytes:
    text, encoding = decode(data, table.name)
    delimiter = delimited.find_delimiter(text, columns, table.name)
    records = list(delimited.read_records(text, delimiter, table.name))
    headings, header = records[table.header_number - 1]
    ending = header[len(header.rstrip("\r\n")) :] or "\n"
    added = edit.new_columns(table)
    names = [*table.columns, *[""] * (len(headings) - len(table.columns)), *added]

    def line(cells: dict[str, str], old: Sequence[str] = ()) -> str:
        old = [*old, *[""] * len(names)]
        values = [escape_formula(cells[name]) if name in cells else old[i] for i, name in enumerate(names)]
        csv.writer(out := io.StringIO(), delimiter=delimiter).writerow(values)
        return out.getvalue().removesuffix("\r\n") + ending

    lines = []
    for number, (old, written) in enumerate(records, 1):
        written = written.rstrip("\r\n")
        if number == table.header_number:
            written = delimiter.join([written, *added])
        elif number > table.header_number and added and written.strip():
            written += delimiter * (len(names) - len(old))
        lines.append(written + ending)
    for number, cells in edit.changed.items():
        lines[number - 1] = line(cells, records[number - 1][0]) if cells else ""
    text = "".join([*lines, *map(line, edit.appended)])
    # A legacy encoding cannot hold every source, so it becomes UTF-8, which Excel knows by its mark.
    if encoding != "utf-8" or data.startswith(codecs.BOM_UTF8):
        text = "\ufeff" + text
    return text.encode(encoding if encoding.startswith(("utf-16", "utf-32")) else "utf-8", errors="replace")


def _edited_workbook(data: bytes, table: Table, columns: Columns, edit: Edit) -> bytes:
    with workbooks.open_workbook(data, table.name, read_only=False) as book:
        parts = zipfile.ZipFile(io.BytesIO(data)).namelist()
        if workbooks.has_formulas(book) or any(map(_FRAGILE_PARTS.match, parts)):
            raise InputError(
                f"{table.name} has formulas, pictures or other parts that saving could damage; "
                "change it in Excel, or put it in a folder and add to the folder"
            )
        sheet = workbooks.find_sheet(book, columns, table.name)
        names = table.columns + edit.new_columns(table)
        for index in range(len(table.columns), len(names)):
            workbooks.set_text(sheet.cell(table.header_number, index + 1), names[index])
        last = table.rows[-1].number if table.rows else table.header_number
        for number, cells in [*edit.changed.items(), *enumerate(edit.appended, last + 1)]:
            for index, name in enumerate(names, 1):
                cell = sheet.cell(number, index)
                if cells and name in cells:
                    workbooks.set_text(cell, cells[name])
                elif not cells and cell.value is not None:
                    # Emptied, not deleted: openpyxl would leave links and merged cells on the wrong rows.
                    cell.value = cell.hyperlink = None
        with temporary_folder() as folder, workbooks.spooling_in(folder):
            book.save(out := io.BytesIO())
    return out.getvalue()
