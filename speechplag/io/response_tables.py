"""Turns the rows of a table into responses."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io import limits
from speechplag.io.columns import Columns, yes_or_no
from speechplag.io.files import plain_name
from speechplag.io.tables import Row, Table, check_ids, name_rows
from speechplag.records import Response

_DETAILS = ("speaker", "form", "item", "group")
RESPONSE_COLUMNS = Columns((("id",), ("audio", "transcript")), (*_DETAILS, "label"))
LABELLED_COLUMNS = Columns((*RESPONSE_COLUMNS.required, ("label",)), _DETAILS)
_KNOWN = frozenset({"id", "audio", "transcript", "label", *_DETAILS})
_LABELS = {"plagiarized": 1, "plagiarised": 1, "honest": 0}
# What R, databases and failed lookups write for an empty cell. As a speaker, it would make many people one.
_MISSING_VALUES = frozenset({"NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "None", "\\N", "-"})
# Such as #N/A and #REF!, which Excel writes in its own language.
_SPREADSHEET_ERROR = re.compile(r"#(?:NV|\w/\w|[¡¿]?[^\W\d][\w/]+[!?])")
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d\d")


def table_responses(table: Table, *, labelled: bool, within: Path | None) -> list[Response]:
    """A response for each row; see `read_responses`. Raises `InputError` for ids or labels in doubt."""
    if table.rows and _is_total(table.rows[-1]):
        table.rows.pop()
    _check_not_rounded(table)
    check_ids(table)
    if labelled:
        _check_labels(table)
    written = {_filled(row.cells.get("audio", "")) for row in table.rows} - {""}
    recordings = _find_recordings(written, Path(table.name).absolute().parent)
    if within is not None:
        inside = within.resolve()
        recordings = {cell: at for cell, at in recordings.items() if at.resolve().is_relative_to(inside)}
    _spell_speakers_alike(table.rows)
    for column in {"form", "item", "group"}.intersection(table.columns):
        _spell_alike(table.rows, column)
    return [_response(row, recordings, "transcript" in table.columns) for row in table.rows]


def _spell_speakers_alike(rows: list[Row]) -> None:
    """Taking "ana ruiz" and "Ana Ruiz" for two people would link her retake with her first answer."""
    for row in rows:
        row.cells["speaker"] = _filled(plain_name(" ".join(row.cells.get("speaker", "").split())))
    _spell_alike(rows, "speaker")


def _spell_alike(rows: list[Row], column: str) -> None:
    """Write "Female" and "female", or "2" and "2.0", as the first of them was written."""
    first: dict[str, str] = {}
    for row in rows:
        cell = row.cells.get(column, "")
        row.cells[column] = first.setdefault(id_key(cell), cell)


def _response(row: Row, recordings: dict[str, Path], has_transcripts: bool) -> Response:
    cells = row.cells
    named = _filled(cells.get("audio", ""))
    audio = recordings.get(named)
    transcript: str | None = cells.get("transcript", "")
    error = ""
    if named:
        transcript = _filled(transcript or "") or None
        error = "" if audio else f"the recording '{' '.join(named[:200].splitlines())}' was not found"
    elif not has_transcripts:
        transcript, error = None, f"row {row.number} names no recording"
    try:
        limits.check_words(transcript or "", limits.RESPONSE_WORDS, "the transcript")
    except limits.LimitError as refusal:
        transcript, error = None, str(refusal)
    return Response(
        cells["id"],
        audio=None if error else audio,
        transcript=transcript,
        speaker=cells["speaker"],
        form=cells.get("form", ""),
        item=cells.get("item", ""),
        group=cells.get("group", ""),
        label=_label(cells.get("label", "")),
        extra={name: cell for name, cell in cells.items() if name not in _KNOWN},
        error=error,
    )


def _is_total(row: Row) -> bool:
    """Whether this is the line of sums that a spreadsheet puts under a table."""
    answer = row.cells.get("audio", "") + row.cells.get("transcript", "")
    is_named = any(cell.casefold() in ("total", "totals", "grand total") for cell in row.cells.values())
    return is_named and not any(map(str.isalpha, answer))


def _filled(cell: str) -> str:
    return "" if cell in _MISSING_VALUES or _SPREADSHEET_ERROR.fullmatch(cell) else cell


def _label(cell: str) -> int | None:
    return _LABELS.get(cell.casefold(), yes_or_no(cell))


def _check_labels(table: Table) -> None:
    unread = [row for row in table.rows if _label(row.cells.get("label", "")) is None]
    if unread:
        first = unread[0].cells.get("label", "")[:40]
        raise InputError(
            f"{table.name}: the label cannot be read in {name_rows([row.number for row in unread])} "
            f"({repr(first) if first else 'it is empty'}); write 1 for plagiarized and 0 for honest"
        )


def _check_not_rounded(table: Table) -> None:
    """Excel saves a long number in a CSV file as 1.23457E+11, which makes many candidates one."""
    for column in ("id", "speaker"):
        if rounded := [row for row in table.rows if _ROUNDED.fullmatch(row.cells.get(column, ""))]:
            raise InputError(
                f"{table.name}: a spreadsheet has rounded the {column} in "
                f"{name_rows([row.number for row in rounded])} ({rounded[0].cells[column]}); "
                "format that column as text and fill it again, or give the .xlsx file"
            )


def _find_recordings(written: set[str], folder: Path) -> dict[str, Path]:
    """The file that each cell names, also when the table was made on another computer."""
    listing = cache(_names_by_case)
    found, moved = {}, {}
    for cell in written:
        # Path.is_file raises on a name that is too long.
        if path := next(filter(os.path.isfile, [folder / cell, folder / cell.replace("\\", "/")]), None):
            found[cell] = path
            continue
        parts = [part for part in re.split(r"[/\\]", cell.strip('"')) if part not in ("", ".")]
        absolute = re.match(r'"?([A-Za-z]:|[/\\])', cell)
        tails = (parts[start:] for start in range(min(len(parts), 50) if absolute else 1))
        if match := next(filter(None, (_find_in_any_case(folder, tail, listing) for tail in tails)), None):
            moved[cell] = match
    # Two different paths that lead to one file would give one candidate another's recording.
    uses = Counter([*moved.values(), *found.values()] if moved else [])
    return found | {cell: path for cell, path in moved.items() if uses[path] == 1}


def _names_by_case(folder: Path) -> dict[str, list[str]]:
    names = defaultdict(list, {"..": [".."]})
    if os.access(folder, os.R_OK) and folder.is_dir():
        for path in folder.iterdir():
            names[plain_name(path.name).casefold()].append(path.name)
    return names


def _find_in_any_case(path: Path, parts: list[str], listing: Callable[[Path], dict]) -> Path | None:
    for part in parts:
        names = listing(path)[plain_name(part).casefold()]
        if len(names) != 1:
            return None
        path /= names[0]
    return path if path.is_file() else None
