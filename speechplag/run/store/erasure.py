"""Finds and deletes a person's rows, and remembers who was erased."""

import hashlib
import os
import re
from pathlib import Path

from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store, stages
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import TYPED_NAME

_SHORTEST_NAME = 3


class Tombstones:
    """The people that a run has erased, as salted hashes. `speaker in tombstones` takes a name as typed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._salt = store.fact(Fact.ID)
        self._hashes = set(store.column("SELECT person_hash FROM tombstones"))

    def __contains__(self, speaker: str) -> bool:
        if not self._hashes:
            return False
        key = id_key(speaker)
        # Version 1 hashed the name as typed. No migration can undo a hash, so the usual spellings are tried.
        spellings = {key, speaker, key.upper(), key.title(), key.capitalize(), f"{key}.0"}
        return not self._hashes.isdisjoint(map(self._hash, spellings))

    def add(self, speaker: str, responses: int) -> None:
        query = "INSERT OR IGNORE INTO tombstones (person_hash, responses) VALUES (?, ?)"
        self._store.execute(query, self._hash(id_key(speaker)), responses)

    def _hash(self, name: str) -> str:
        return hashlib.sha256(f"{self._salt}\n{name}".encode()).hexdigest()


def responses_by(store: Store, speaker: str) -> list[str]:
    return store.column("SELECT id FROM responses WHERE person = ?", id_key(speaker))


def names_like(store: Store, typed: str) -> list[str]:
    query = f"SELECT DISTINCT {TYPED_NAME} FROM responses WHERE id = ? OR instr(person, ?) LIMIT 5"
    return store.column(query, typed.strip(), id_key(typed))


def inputs_of(store: Store, ids: list[str]) -> list[Path]:
    query = f"SELECT DISTINCT origin FROM responses JOIN texts USING (number) WHERE id IN {LISTED}"
    return [Path(os.fsdecode(origin)) for origin in store.column(query, ids) if origin]


def recordings_of(store: Store, ids: list[str]) -> list[str]:
    """The hash of every recording that these responses ever had."""
    query = f"SELECT recordings.audio_hash FROM recordings JOIN responses USING (number) WHERE id IN {LISTED}"
    return store.column(query, ids)


def blank_notes_naming(store: Store, speaker: str) -> None:
    # In a note, "7" or "a" is no one's name, and "Ann" is not in "cannot".
    if len(key := id_key(speaker)) >= _SHORTEST_NAME:
        name = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
        notes = store.execute("SELECT number, note FROM decisions WHERE note != ''")
        naming = [number for number, note in notes if name.search(id_key(note))]
        store.execute(f"UPDATE decisions SET note = '' WHERE number IN {LISTED}", naming)


def delete_responses(store: Store, ids: list[str]) -> None:
    # A rater's note on a response from the same cluster may quote or name the person.
    query = f"""UPDATE decisions SET note = '' WHERE response IN (
                    SELECT number FROM responses WHERE duplicate_of IN {LISTED} OR id IN (
                        SELECT response_id FROM members
                        WHERE cluster IN (SELECT cluster FROM members WHERE response_id IN {LISTED})))"""
    store.execute(query, ids, ids)
    store.execute("UPDATE jobs SET message = ''")
    stages.originals_gone(store, ids)
    store.execute(f"DELETE FROM responses WHERE id IN {LISTED}", ids)


def compact(store: Store) -> None:
    """Deleted words linger in the search index, in free pages and in the write-ahead log."""
    store.execute("INSERT INTO search (search) VALUES ('rebuild')")
    store.execute("VACUUM")
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise RunError(f"a program is still reading {store.folder}. Close it and run the same command again.")
