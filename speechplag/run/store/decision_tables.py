"""Decisions as tables."""

from collections.abc import Iterator
from pathlib import Path

from speechplag.io.writing import write_table
from speechplag.run.store import Store
from speechplag.run.store.decisions import Verdict
from speechplag.run.store.evidence import is_playable
from speechplag.run.store.rows import response_from_row

_LABEL_HEADER = ("id", "label", "decided", "audio", "transcript", "speaker", "form", "item", "group")
_HISTORY_HEADER = ("id", "account", "final", "verdict", "note", "at", "status", "signature", "evidence")


def write_labels(store: Store, path: Path) -> None:
    """One row for each response with a final call or unanimous raters, as `train` reads it."""
    write_table(path, _LABEL_HEADER, _labelled(store))


def write_history(store: Store, path: Path) -> None:
    """Every decision ever made, in order."""
    columns = ", ".join(f"decisions.{name}" for name in _HISTORY_HEADER[1:])
    query = f"""SELECT id, {columns} FROM decisions JOIN responses ON response = responses.number
                ORDER BY decisions.number"""
    write_table(path, _HISTORY_HEADER, store.db.execute(query))


def _labelled(store: Store) -> Iterator[tuple[object, ...]]:
    rows = store.db.execute(
        """SELECT * FROM standings JOIN responses ON number = response JOIN texts USING (number)
           WHERE decided AND text != '' ORDER BY number""",
    )
    for row in rows:
        response = response_from_row(row, store.folder)
        audible = response.audio and is_playable(response) and response.audio.is_file()
        yield (
            response.id,
            row["verdict"] == Verdict.PLAGIARIZED,
            "final" if row["final"] else "raters",
            response.audio if audible else None,
            response.text,
            response.speaker,
            response.form,
            response.item,
            response.group,
        )
