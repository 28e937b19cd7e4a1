"""DataFrames into a run and out of it."""

from dataclasses import replace
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Any

from speechplag.frames import frame_of
from speechplag.io.banks import BANK_COLUMNS, read_items, read_sources
from speechplag.io.frames import Frame, frame_table
from speechplag.io.writing import write_table
from speechplag.run.settings import RunSettings
from speechplag.run.steps import tables
from speechplag.run.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame


def to_frame(folder: Path | str) -> DataFrame:
    """The results of the run in `folder` as a DataFrame, with the rows and columns of results.csv.

    Raises:
        SpeechplagError: The folder is not a run, or pandas is not installed.
    """
    with Store(folder) as store:
        return frame_of(*tables.result_table(store))


def kept_as_tables(settings: RunSettings, run: Path) -> RunSettings:
    """The settings with each DataFrame saved in the run, which remembers its bank and items by path."""
    sources: Any = settings.sources
    items: Any = settings.items
    # Both are read before either is written, so that a faulty one leaves the run as it was.
    saved: dict[Path, tuple[list[str], list[list[str]]]] = {}
    if isinstance(sources, Frame):
        read_sources(sources)
        bank = frame_table(sources, BANK_COLUMNS, "sources")
        sources = run / tables.FRAME_SOURCES
        saved[sources] = (
            bank.columns,
            [[row.cells.get(name, "") for name in bank.columns] for row in bank.rows],
        )
    if isinstance(items, Frame):
        rows = [[name, item.text, item.kind] for name, item in read_items(items).items()]
        items = run / tables.FRAME_ITEMS
        saved[items] = ["item", "text", "kind"], rows
    for path, table in saved.items():
        write_table(path, *table)
    return replace(settings, sources=sources, items=items)


def frame_origin() -> str:
    """Stands for an input's path. It is never the same twice, since two DataFrames may share their ids."""
    return f"a DataFrame ({token_hex(4)})"
