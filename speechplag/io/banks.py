"""Reads a bank of sources, and the table of prompts."""

import json
import logging
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io import limits
from speechplag.io.columns import Columns, HeaderError
from speechplag.io.documents import READERS, UNREAD_DOCUMENT_SUFFIXES, document_text
from speechplag.io.files import File, Finder, Skipped
from speechplag.io.frames import Frame, frame_table
from speechplag.io.naming import file_ids
from speechplag.io.tables import (
    TABLE_SUFFIXES,
    Row,
    Table,
    abridged,
    check_ids,
    parse_table,
    read_if_table,
    read_table,
)
from speechplag.records import EVERY_ITEM, Item, ItemKind, Source

BANK_COLUMNS = Columns((("id",), ("text",)), ("origin", "from_speakers"))
ITEM_COLUMNS = Columns((("item",), ("text", "kind")))
_SHORTEST_PROMPT_WORDS = 3
_ASSETS = re.compile(r"(.+)[-_](?:files|Dateien|fichiers|archivos|arquivos|file|bestanden|pliki)")


@dataclass(frozen=True, slots=True)
class Place:
    """Where a source is kept."""

    file: File
    #: The row of a table, or None for a whole document.
    row: int | None = None


@dataclass(frozen=True, slots=True)
class BankFile:
    sources: list[Source]
    #: Files of a folder that hold no source.
    skipped: list[Skipped]
    #: By the source's id.
    places: dict[str, Place]


def read_sources(path: str | os.PathLike[str] | Frame) -> list[Source]:
    """The sources in a table, a document, or a folder or ZIP of both. Files passed over are logged."""
    if isinstance(path, Frame):
        table = frame_table(path, BANK_COLUMNS, "sources")
        if sources := [source for source, _ in _table_sources(table)]:
            return sources
        raise InputError(f"{table.name} has no rows with text")
    bank = read_bank(path)
    passed = abridged(bank.skipped, 10, "; ")
    if not bank.sources:
        raise InputError(f"the bank {path} has no sources" + (f" (passed over {passed})" if passed else ""))
    if passed:
        logging.getLogger(__name__).warning("Skipped in the bank %s: %s", path, passed)
    return bank.sources


def read_bank(path: str | os.PathLike[str], *, skip_unreadable: bool = False) -> BankFile:
    """As `read_sources`, with where each source is kept. A bank may be empty.

    A document that cannot be read raises `InputError`: if it were skipped, its reciters would pass as clear.
    `skip_unreadable` is for a caller that shows `skipped` to whoever chose the files.
    """
    path = Path(path)
    if not os.path.lexists(path):
        raise InputError(f"the bank {path} does not exist")
    rows: list[tuple[Source, Place]] = []
    documents: list[tuple[str, File]] = []
    whole = read_if_table(path, BANK_COLUMNS)
    with Finder() as finder:
        files = finder.find(path)
        pages = {file.stem for file in files if file.suffix in (".html", ".htm")}
        for file in files:
            try:
                if _is_part_of_page(file, pages):
                    finder.skip(file.name, "a picture or script that was saved with a web page")
                elif table := whole or _as_table(file, finder):
                    rows += [(source, Place(file, number)) for source, number in _table_sources(table)]
                elif text := _as_document(file, finder):
                    documents.append((text, file))
            except InputError as error:
                if not skip_unreadable:
                    raise
                finder.skip(file.name, str(error).removeprefix(file.name).lstrip(":, "))
    uses = Counter(source.id for source, _ in rows)
    sources, places = [], {}
    for source, place in rows:
        if uses[source.id] > 1:  # Two tables use the id, so each table's name goes before it.
            source = replace(source, id=f"{place.file.name}/{source.id}")
        sources.append(source)
        places[source.id] = place
    for id, (text, file) in zip(file_ids([file for _, file in documents], places), documents, strict=True):
        sources.append(Source(id, text, file.name))
        places[id] = Place(file)
    return BankFile(sources, finder.skipped, places)


def read_items(path: str | os.PathLike[str] | Frame) -> dict[str, Item]:
    """The task text and the kind of each item. It may have several rows, such as a prompt and a stimulus."""
    if isinstance(path, Frame):
        table = frame_table(path, ITEM_COLUMNS, "items")
    else:
        table = read_table(Path(path), ITEM_COLUMNS)
    check_no_prompt_is_missed(table)
    names: dict[str, str] = {}
    texts: dict[str, dict[str, None]] = {}
    kinds: dict[str, ItemKind] = {}
    for row in table.rows:
        item, text, kind = (row.cells.get(column, "") for column in ("item", "text", "kind"))
        if not (text or kind):
            continue
        item = names.setdefault(id_key(item), item)
        texts.setdefault(item, {}).update({text: None} if text else {})
        if kind:
            named = item_kind(table, row)
            if kinds.setdefault(item, named) != named:
                raise InputError(f"{table.name} gives the item {item!r} two kinds: {kinds[item]} and {named}")
    if not texts:
        raise InputError(f"{table.name} has no rows with text")
    items = {item: Item("\n\n".join(parts), kinds.get(item, ItemKind.OPEN)) for item, parts in texts.items()}
    for item, each in items.items():
        limits.check_words(each.text, limits.RESPONSE_WORDS, f"{table.name}: item {item!r}")
    return items


def check_no_prompt_is_missed(table: Table) -> None:
    """A table of kinds needs no `text`, but prompts under another heading must not be passed over."""
    if "text" in table.columns:
        return
    for row in table.rows:
        for column, cell in row.cells.items():
            if not ITEM_COLUMNS.knows(column) and len(cell.split()) >= _SHORTEST_PROMPT_WORDS:
                raise InputError(
                    f"{table.name} has no 'text' column. If {column!r} holds the prompts, rename it to "
                    "'text'; if not, add an empty 'text' column"
                )


def item_kind(table: Table, row: Row) -> ItemKind:
    typed, place = row.cells["kind"], f"{table.name}, row {row.number}"
    try:
        kind = ItemKind(re.sub(r"[ _-]?aloud$", "", typed.casefold()))
    except ValueError:
        raise InputError(f"{place}: the kind {typed!r} is not one of {', '.join(ItemKind)}") from None
    if kind != ItemKind.OPEN and row.cells.get("item") == EVERY_ITEM:
        raise InputError(f"{place}: the item {EVERY_ITEM} takes text only; give each item its own kind")
    return kind


def _is_part_of_page(file: File, pages: set[str]) -> bool:
    """A browser saves a page's pictures, often with no extension, in page_files or page-Dateien."""
    folder = file.name.rpartition("/")[0]
    return not file.suffix and (beside := _ASSETS.fullmatch(folder)) is not None and beside[1] in pages


def _as_table(file: File, finder: Finder) -> Table | None:
    if file.suffix in TABLE_SUFFIXES:
        with suppress(HeaderError):
            return parse_table(finder.read(file, limits.TABLE_BYTES), file.name, BANK_COLUMNS)
    return None


def _as_document(file: File, finder: Finder) -> str:
    suffix = file.suffix or ".txt"
    if suffix in READERS or suffix in UNREAD_DOCUMENT_SUFFIXES or file.error:
        text = document_text(finder.read(file, limits.DOCUMENT_BYTES), suffix, file.name)
        limits.check_words(text, limits.SOURCE_WORDS, file.name)
        if text:
            return text
        reason = "it holds no text"
    elif suffix in TABLE_SUFFIXES:
        reason = "a table without the columns 'id' and 'text'"
    else:
        reason = "not a txt, md, html, docx or pdf document, or a csv, tsv, xlsx or jsonl table"
    finder.skip(file.name, reason)
    return ""


def _table_sources(table: Table) -> list[tuple[Source, int]]:
    """Each source with the number of its row."""
    check_ids(table)
    return [(_source(row, table), row.number) for row in table.rows if row.cells.get("text")]


def _source(row: Row, table: Table) -> Source:
    cells = row.cells
    limits.check_words(cells["text"], limits.SOURCE_WORDS, f"{table.name}, row {row.number}")
    try:
        speakers = json.loads(cells.get("from_speakers") or "[]")
    except ValueError, RecursionError:
        speakers = None
    if not isinstance(speakers, list):
        raise InputError(f'{table.name}, row {row.number}: from_speakers must be a list such as ["p1", "p2"]')
    return Source(cells["id"], cells["text"], cells.get("origin", ""), tuple(map(str, speakers)))
