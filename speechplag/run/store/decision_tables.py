"""Decisions as tables. The input's own columns follow ours."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from speechplag.io.writing import write_table
from speechplag.run.store import Store
from speechplag.run.store.decisions import Verdict
from speechplag.run.store.evidence import is_playable
from speechplag.run.store.own_columns import own_columns
from speechplag.run.store.rows import response_from_row

_LABEL_HEADER = (
    "id", "label", "decided", "audio", "transcript", "speaker", "form", "item", "group",
    "decided_status", "queued", "decision_reason",
)  # fmt: skip
_HISTORY_COLUMNS = {
    **{name: f"made.{name}" for name in ("account", "final", "verdict", "note", "at", "status")},
    **{name: f"made.{name}" for name in ("signature", "evidence", "role")},
    "decision_reason": "made.reason",
    "counts_as": "iif(made.subject = standings.subject, part, 'on another answer')",
    **{name: f'"{name}"' for name in ("speaker", "form", "item", "group")},
}


def write_labels(store: Store, path: Path) -> None:
    """One row for each decided response, as `train` reads it."""
    _write(store, path, _LABEL_HEADER, _labelled(store))


def write_history(store: Store, path: Path) -> None:
    """Every decision ever made, in order."""
    query = f"""SELECT id, {", ".join(_HISTORY_COLUMNS.values())}, extra
                FROM weighed_decisions AS made JOIN responses ON made.response = responses.number
                JOIN texts ON texts.number = made.response LEFT JOIN standings USING (response)
                ORDER BY made.number"""
    _write(store, path, ["id", *_HISTORY_COLUMNS], store.execute(query))


def _write(store: Store, path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Each row ends in the JSON of its own columns."""
    own = own_columns(store, header)
    filled = ([*cells, *map(json.loads(extra).get, own)] for *cells, extra in rows)
    write_table(path, [*header, *own.values()], filled)


def _labelled(store: Store) -> Iterator[tuple[Any, ...]]:
    rows = store.execute(
        """SELECT responses.*, texts.*, standings.*, made.status AS decided_status, made.queued
           FROM standings JOIN responses ON responses.number = standings.response JOIN texts USING (number)
           JOIN decisions AS made ON made.number = standings.decision
           WHERE decided AND text != '' ORDER BY standings.response"""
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
            *(row[name] for name in ("speaker", "form", "item", "group")),
            *(row[name] for name in ("decided_status", "queued", "reason", "extra")),
        )
