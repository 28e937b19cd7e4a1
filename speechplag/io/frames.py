"""Reads a pandas DataFrame as a table. The caller brings pandas, which is never imported here."""

import datetime
import os
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol, runtime_checkable

from speechplag.io.columns import Columns
from speechplag.io.tables import Table, from_grid, value_text


@runtime_checkable
class Frame(Protocol):
    """A pandas DataFrame."""

    def itertuples(self, *args: Any, **options: Any) -> Any: ...


def frame_table(frame: Any, columns: Columns, content: str) -> Table:
    """As `tables.read_table`. Rows are numbered as `iloc` does, and a named index counts as a column.

    `content` is what messages call the rows, such as "sources".
    """
    name = f"the DataFrame of {content}"
    taken = {columns.name(str(heading)) for heading in frame.columns}
    if levels := [level for level in frame.index.names if level and columns.name(str(level)) not in taken]:
        frame = frame.reset_index(levels)
    headings = [str(heading) for heading in frame.columns]
    if columns.missing(headings):
        raise columns.not_found([headings], name)
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    table = from_grid(chain([headings], (list(map(_cell_text, row)) for row in values)), columns, name)
    return Table(name, table.columns, [replace(row, number=row.number - 2) for row in table.rows])


def _cell_text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date):
        return str(value).removesuffix(" 00:00:00")
    # numpy's numbers and arrays become Python's.
    plain = value.tolist() if hasattr(value, "tolist") else value
    try:
        return value_text(plain)
    except TypeError:
        return str(value)
