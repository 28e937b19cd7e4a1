"""Writes responses as they were given, and what was heard in their recordings."""

import json
import sqlite3
from collections.abc import Sequence
from enum import IntEnum

from speechplag.cohort.duplicates import landmarks
from speechplag.listening.encoding import heard_to_json
from speechplag.records import Response, Status
from speechplag.run.settings import stored_path
from speechplag.run.store import Store, stages
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import path_cell, response_digest

_COMPARED_AS_GIVEN = ("speaker", "item", "form", "group", "audio", "audio_stamp", "label", "extra")


class Change(IntEnum):
    """How far a response differs from the stored one with its id, in what is scored."""

    NONE = 0
    #: The speaker, the item or the error.
    CONTEXT = 1
    TRANSCRIPT = 2
    RECORDING = 3


def stored(store: Store, id: str) -> sqlite3.Row | None:
    query = """SELECT speaker, person, item, form, "group", status, audio, audio_hash, audio_stamp, number,
                      text, ready, label, extra, error, origin
               FROM responses JOIN texts USING (number) WHERE id = ?"""
    row: sqlite3.Row | None = store.execute(query, id).fetchone()
    return row


def note_columns(store: Store, responses: Sequence[Response]) -> None:
    known = store.list_fact(Fact.EXTRA_COLUMNS)
    columns = list(dict.fromkeys([*known, *(name for response in responses for name in response.extra)]))
    if columns != known:
        store.set_fact(Fact.EXTRA_COLUMNS, columns)


def save(
    store: Store, response: Response, old: sqlite3.Row | None, change: Change, *, origin: str, **file: str
) -> None:
    """Add a response, or update the row `old`. `file` gives its `audio_stamp` and `audio_hash`."""
    as_given = ("id", "speaker", "person", "form", "item", "group", "label", "error")
    cells = {name: getattr(response, name) for name in as_given} | file
    cells |= {
        "audio": response.audio and path_cell(stored_path(response.audio, store.folder)),
        "digest": response_digest(response),
        "text": response.transcript or "",
        "ready": response.transcript is not None,
        "extra": json.dumps(dict(response.extra), ensure_ascii=False),
        "origin": path_cell(origin),
    }
    if old is None:
        _insert(store, cells)
        return
    if change or any(cells[name] != old[name] for name in _COMPARED_AS_GIVEN):
        _update(store, cells | {"number": old["number"]}, change)
    if change or response.speaker != old["speaker"] or response.item != old["item"]:
        _write_words(store, old["number"], store.responses([response.id])[0])
    if change:
        stages.words_changed(store, response.id)
    # The cause of an error may have passed.
    if change is Change.RECORDING or old["status"] == Status.ERROR:
        stages.set_transcribed(store, response.id, "")


def _insert(store: Store, cells: dict[str, object]) -> None:
    query = """INSERT INTO responses
               (id, speaker, person, form, item, "group", audio, audio_stamp, audio_hash, digest) VALUES
               (:id, :speaker, :person, :form, :item, :group, :audio, :audio_stamp, :audio_hash, :digest)"""
    cells["number"] = store.db.execute(query, cells).lastrowid
    query = """INSERT INTO texts (number, text, ready, label, extra, error, origin)
               VALUES (:number, :text, :ready, :label, :extra, :error, :origin)"""
    store.db.execute(query, cells)


def _update(store: Store, cells: dict[str, object], change: Change) -> None:
    query = """UPDATE responses SET speaker = :speaker, person = :person, form = :form, item = :item,
                   "group" = :group, audio = :audio, audio_stamp = :audio_stamp WHERE number = :number"""
    store.db.execute(query, cells)
    query = """UPDATE texts SET label = :label, extra = :extra, error = :error, origin = :origin,
                   ready = :ready, text = iif(:ready, :text, text) WHERE number = :number"""
    store.db.execute(query, cells)
    if change is Change.RECORDING:
        _set_recording(store, cells["number"], cells["audio_hash"], None)


def _set_recording(store: Store, number: object, audio_hash: object, heard: str | None) -> None:
    store.execute("UPDATE texts SET heard = ? WHERE number = ?", heard, number)
    store.execute("UPDATE responses SET audio_hash = ? WHERE number = ?", audio_hash, number)
    store.execute("DELETE FROM landmarks WHERE number = ?", number)


def _write_words(store: Store, number: int, response: Response) -> None:
    store.execute("UPDATE texts SET text = ? WHERE number = ?", response.text, number)
    store.execute("UPDATE responses SET digest = ? WHERE number = ?", response_digest(response), number)


def save_heard(store: Store, response: Response, key: str) -> None:
    stages.set_transcribed(store, response.id, key)
    if (heard := response.heard) is None:
        return
    query = "SELECT number, heard FROM responses JOIN texts USING (number) WHERE id = ?"
    number, before = store.execute(query, response.id).fetchone()
    now = heard_to_json(heard)
    # With a new recognizer, a recording that has since been archived keeps the words it had.
    if now == before or (before and not heard.audio_hash):
        return
    _set_recording(store, number, heard.audio_hash, now)
    if heard.audio_hash:
        store.execute("INSERT OR IGNORE INTO recordings VALUES (?, ?)", number, heard.audio_hash)
    store.db.executemany("INSERT INTO landmarks VALUES (?, ?)", [(number, mark) for mark in landmarks(heard)])
    _write_words(store, number, response)
    stages.words_changed(store, response.id)


def kept_recordings(store: Store) -> set[str]:
    """The names of the files in `Store.audio_folder` that a response has."""
    query = "SELECT substr(audio, length(?1) + 1) FROM responses WHERE audio LIKE ?1 || '%'"
    return set(store.column(query, f"{store.audio_folder.name}/"))
