"""Reads an upload's files into responses. A file that cannot be used costs only itself."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io.files import plain_name
from speechplag.io.response_tables import RESPONSE_COLUMNS
from speechplag.io.responses import ResponseBatch, read_responses
from speechplag.io.tables import TABLE_SUFFIXES, UNREAD_TABLE_SUFFIXES, read_table
from speechplag.records import Response

UNPACKED = "unpacked"


def read_upload(files: Sequence[Path], folder: Path) -> tuple[ResponseBatch, list[str]]:
    """The responses in these files of the upload `folder`, and a note on each file that gave none."""
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES | UNREAD_TABLE_SUFFIXES]
    loose, notes = ResponseBatch([], []), []
    if others := [file for file in files if file not in tables]:
        try:
            loose = read_responses(others, unpack_to=folder / UNPACKED, within=folder)
            notes += [f"Skipped {file}" for file in loose.skipped]
        except InputError as error:
            notes.append(f"Not added: {error}")
    rows: list[Response] = []
    for table in tables:
        try:
            rows += _with_recordings(table, read_responses(table, within=folder).responses, loose.responses)
        except InputError as error:
            notes.append(f"Not added: {error}")
    # A recording that a table names is there for that row, and is not read a second time.
    named = {row.audio for row in rows if row.audio}
    unnamed = [response for response in loose.responses if response.audio not in named]
    return ResponseBatch(rows + unnamed, loose.skipped), notes


def _with_recordings(table: Path, rows: list[Response], loose: Sequence[Response]) -> list[Response]:
    """Give rows their recordings from a ZIP, or from files whose folders the browser left off."""
    if not any(row.error for row in rows):
        return rows
    cells = {
        row.cells.get("id"): row.cells.get("audio", "") for row in read_table(table, RESPONSE_COLUMNS).rows
    }
    used = {row.audio for row in rows}
    files = {_file_name(each.id, each.audio): each for each in loose if each.audio and each.audio not in used}
    found = _match({cells.get(row.id, "") for row in rows if row.error}, files)
    for index, row in enumerate(rows):
        if row.error and (file := found.get(cells.get(row.id, ""))):
            speaker, extra = row.speaker or file.speaker, {**file.extra, **row.extra}
            rows[index] = replace(row, audio=file.audio, error="", speaker=speaker, extra=extra)
    return rows


def _file_name(id: str, audio: Path) -> str:
    return id if id.lower().endswith(audio.suffix.lower()) else id + audio.suffix


def _match(cells: set[str], files: Mapping[str, Response]) -> dict[str, Response]:
    """The one file whose path ends most like each cell. A file that two cells lead to goes to neither."""
    by_ending = defaultdict(list)
    for name in files:
        for ending in _endings(name):
            by_ending[ending].append(name)
    nearest = {cell: next(filter(None, map(by_ending.get, _endings(cell))), []) for cell in cells}
    uses = Counter(name for names in nearest.values() if len(names) == 1 for name in names)
    return {cell: files[names[0]] for cell, names in nearest.items() if len(names) == 1 == uses[names[0]]}


def _endings(path: str) -> list[tuple[str, ...]]:
    """Longest first."""
    parts = re.split(r"[/\\]+", plain_name(path).strip('"').casefold())[-20:]
    return [tuple(parts[start:]) for start in range(len(parts))]
