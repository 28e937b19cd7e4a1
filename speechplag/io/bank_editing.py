"""Adds sources to a bank and removes them, leaving the rest of the user's files as they were."""

import dataclasses
import json
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.banks import BANK_COLUMNS, Place, read_bank
from speechplag.io.documents import READERS
from speechplag.io.naming import numbered
from speechplag.io.table_editing import Edit, edit_table, locked
from speechplag.io.tables import JSON_SUFFIXES, TABLE_SUFFIXES, read_table
from speechplag.records import Source

#: In a folder bank, the table that added sources go to.
_ADDED = "added_sources.csv"
#: In a folder bank, where removed documents go. It is never read as part of the bank.
_REMOVED = ".removed"


def add_sources(bank: str | os.PathLike[str], sources: Iterable[Source], *, replace: bool = False) -> None:
    """Add to a table or a folder. A bank that does not exist is created: a table if it is named as one.

    If an id is taken and `replace` is not set, raises `InputError` and adds nothing.
    """
    bank = Path(bank)
    additions = _as_rows(sources)
    edits: dict[Path, Edit] = defaultdict(Edit)
    documents = []
    with locked(bank):
        table = _table_for_additions(bank)
        places = read_bank(bank).places if bank.exists() else {}
        # A row may hold an id without giving a source that name, as when it has no text yet.
        rows = read_table(table, BANK_COLUMNS).rows if table.exists() else []
        row_of = {row.cells.get("id"): row for row in rows}
        for id, cells in additions.items():
            old, row = places.get(id), row_of.get(id)
            if (old or (row and row.cells.get("text"))) and not replace:
                raise InputError(
                    f"the bank {bank} already has a source {id!r}; choose another id, or replace it"
                )
            if old and old.row:
                edits[_editable(old)].changed[old.row] = cells
            elif row:
                edits[table].changed[row.number] = cells
            else:
                edits[table].appended.append(cells)
            if old and not old.row:
                _editable(old)
                documents.append(old)
        for path, edit in edits.items():
            edit_table(path, BANK_COLUMNS, edit)
        for document in documents:
            _move_to_removed(document)


def merge_sources(bank: str | os.PathLike[str], sources: Iterable[Source]) -> list[Source]:
    """Add the sources whose text the bank lacks, numbering any id that is taken. Returns those added."""
    bank = Path(bank)
    with locked(bank):
        known = read_bank(bank).sources if bank.exists() else []
        ids, texts = {source.id for source in known}, {source.text for source in known}
        added = []
        for source in sources:
            if source.text.strip() not in texts:
                id = next(name for name in numbered(source.id.strip()) if name not in ids)
                added.append(dataclasses.replace(source, id=id))
                ids.add(id)
                texts.add(source.text.strip())
        add_sources(bank, added)
    return added


def remove_source(bank: str | os.PathLike[str], id: str) -> None:
    """Delete a table's row, or move a folder's document into the folder `.removed` inside the bank."""
    bank = Path(bank)
    with locked(bank):
        place = read_bank(bank).places.get(id)
        if place is None:
            raise InputError(f"the bank {bank} has no source {id!r}")
        if place.row:
            edit_table(_editable(place), BANK_COLUMNS, Edit({place.row: None}))
        elif bank.is_dir():
            _move_to_removed(place)
        else:
            raise InputError(f"{bank} cannot be changed; only a table or a folder can")


def _as_rows(sources: Iterable[Source]) -> dict[str, dict[str, str]]:
    rows = {}
    for source in sources:
        id = source.id.strip()
        if not id or not source.text.strip():
            raise InputError("a source needs an id and some text")
        if id in rows:
            raise InputError(f"two of the new sources have the id {id!r}")
        limits.check_words(source.text, limits.SOURCE_WORDS, f"source {id!r}")
        speakers = json.dumps(source.speakers, ensure_ascii=False) if source.speakers else ""
        rows[id] = {"id": id, "text": source.text, "origin": source.origin, "from_speakers": speakers}
    return rows


def _table_for_additions(bank: Path) -> Path:
    suffix = bank.suffix.lower()
    if bank.is_dir():
        return bank / _ADDED
    if suffix in (TABLE_SUFFIXES if bank.exists() else {".csv", ".tsv", ".xlsx", *JSON_SUFFIXES}):
        return bank
    if bank.exists() or suffix in READERS or suffix == ".zip":
        raise InputError(f"{bank} cannot take more sources; use a folder or a .csv table as the bank")
    return bank / _ADDED


def _editable(place: Place) -> Path:
    if place.file.member:
        raise InputError(f"{place.file.name} is inside a ZIP, which is never changed; unpack it first")
    return place.file.path


def _move_to_removed(place: Place) -> None:
    path = _editable(place)
    target = place.file.root / _REMOVED / place.file.name
    while target.exists():
        target = target.with_stem(target.stem + "_")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    except OSError as error:
        raise InputError(f"{path} cannot be moved out of the bank: {error.strerror}") from error
