"""The step that listens to a run's recordings and stores what was heard."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from speechplag.cohort.duplicates import landmarks
from speechplag.listening.encoding import heard_to_json
from speechplag.records import Response
from speechplag.run.progress import LISTENING, Progress
from speechplag.run.steps.intake import rewrite_text
from speechplag.run.store import Store

# What a kill loses in between is still in the transcript cache.
_SECONDS_BETWEEN_COMMITS = 1.0


def unheard_ids(store: Store, key: str) -> list[str]:
    query = "SELECT id FROM responses WHERE audio IS NOT NULL AND heard_with != ? ORDER BY number"
    return store.column(query, key)


def never_heard(store: Store, responses: Iterable[Response]) -> Iterable[Response]:
    query = "SELECT 1 FROM responses WHERE id = ? AND heard_with != ''"
    return (response for response in responses if response.audio and not store.value(query, response.id))


def to_be_heard(store: Store, ids: Sequence[str]) -> Iterable[Response]:
    return (replace(response, heard=None) for response in chain.from_iterable(store.pages(ids)))


def store_heard(store: Store, heard: Iterable[Response], key: str, total: int, progress: Progress) -> None:
    finished: list[Response] = []
    last_commit = time.monotonic()
    progress(LISTENING, 0, total)
    for done, response in enumerate(heard, 1):
        finished.append(response)
        if done == total or time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS:
            with store.transaction():
                for each in finished:
                    _save(store, each, key)
            finished, last_commit = [], time.monotonic()
            progress(LISTENING, done, total)


def _save(store: Store, response: Response, key: str) -> None:
    db, heard = store.db, response.heard
    (number,) = store.column(
        "UPDATE responses SET heard_with = ? WHERE id = ? RETURNING number", key, response.id
    )
    if heard is None:
        return
    before, now = store.value("SELECT heard FROM texts WHERE number = ?", number), heard_to_json(heard)
    # With a new recognizer, a recording that has since been archived keeps the words it had.
    if now == before or (before and not heard.audio_hash):
        return
    db.execute("UPDATE texts SET heard = ? WHERE number = ?", (now, number))
    db.execute("UPDATE responses SET audio_hash = ? WHERE number = ?", (heard.audio_hash, number))
    if heard.audio_hash:
        db.execute("INSERT OR IGNORE INTO recordings VALUES (?, ?)", (number, heard.audio_hash))
    db.execute("DELETE FROM landmarks WHERE number = ?", (number,))
    db.executemany("INSERT INTO landmarks VALUES (?, ?)", [(number, mark) for mark in landmarks(heard)])
    rewrite_text(store, response)
