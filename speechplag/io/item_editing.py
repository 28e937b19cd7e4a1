"""Changes an item in the table of prompts, leaving the other rows and columns as they were."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from speechplag.identity import id_key
from speechplag.io import limits
from speechplag.io.banks import ITEM_COLUMNS, check_no_prompt_is_missed, item_kind
from speechplag.io.table_editing import Edit, edit_table, locked
from speechplag.io.tables import Table, read_table
from speechplag.records import ItemKind


class ItemRow(NamedTuple):
    number: int
    item: str
    text: str
    kind: ItemKind | None


class TextChange(NamedTuple):
    """An empty `old` adds a text, and an empty `new` takes one away."""

    old: str
    new: str


def same_words(one: str, other: str) -> bool:
    """Browsers and spreadsheets each have their own line ends."""
    return one.split() == other.split()


def item_rows(path: Path) -> list[ItemRow]:
    """The rows that give a text or a kind. A table that does not exist has none."""
    return rows_of(read_table(path, ITEM_COLUMNS)) if path.exists() else []


def rows_of(table: Table) -> list[ItemRow]:
    check_no_prompt_is_missed(table)
    rows = []
    for row in table.rows:
        item, text, kind = (row.cells.get(column, "") for column in ("item", "text", "kind"))
        if text or kind:
            named = item_kind(table, row) if kind else None
            rows.append(ItemRow(row.number, item, text, named))
    return rows


def edit_item(path: Path, item: str, changes: Sequence[TextChange], kind: ItemKind | None = None) -> None:
    """Make all the changes or none. Without `kind`, the item keeps its own."""
    with locked(path):
        rows = [row for row in item_rows(path) if id_key(row.item) == id_key(item)]
        kind = kind or next((row.kind for row in rows if row.kind), ItemKind.OPEN)
        texts = [next((new for old, new in changes if same_words(old, row.text)), row.text) for row in rows]
        for _, new in changes:
            if new and not any(same_words(new, text) for text in texts):
                texts.append(new)
        limits.check_words(" ".join(texts), limits.RESPONSE_WORDS, f"the text of {item!r}")
        # A kind needs a row to stand in, even where there is no text.
        kind_cell = "" if kind is ItemKind.OPEN else str(kind)
        edit = Edit()
        for row, text in zip(rows, texts, strict=False):
            cells = {"text": text} if text != row.text else {}
            cells |= {"kind": str(kind)} if (row.kind or ItemKind.OPEN) is not kind else {}
            if not text and (any(texts) or not kind_cell):
                edit.changed[row.number] = None
            elif cells:
                edit.changed[row.number] = cells
        added = texts[len(rows) :] or ([""] if kind_cell and not rows else [])
        edit.appended = [{"item": item, "text": text, "kind": kind_cell} for text in added]
        if edit.changed or edit.appended:
            edit_table(path, ITEM_COLUMNS, edit)
