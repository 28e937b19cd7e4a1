"""Finds and deletes a person's rows, and remembers who was erased."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.io.columns import cell_under
from speechplag.records import Response
from speechplag.run.settings import stored_path
from speechplag.run.store import LISTED, Store, stages
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import TYPED_NAME, path_cell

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

    def covers(self, response: Response) -> bool:
        """Whether a response is an erased person's, and so must not be taken in."""
        if not self._hashes:
            return False
        speaker = response.speaker or response.id
        return speaker in self or self.has_submission(speaker, student_id_of(response))

    def has_submission(self, speaker: str, student_id: str) -> bool:
        return self._hash(id_key(speaker), "student", student_id) in self._hashes

    def has_namesake_of(self, speaker: str) -> bool:
        """Whether some of the answers under this name were erased, and others kept as someone else's."""
        return self._hash(id_key(speaker), "namesake") in self._hashes

    def add(self, speaker: str, responses: int) -> None:
        self._insert(responses, id_key(speaker))

    def add_submissions(self, speaker: str, student_ids: list[str], responses: int) -> None:
        self._insert(responses, id_key(speaker), "namesake")
        for student_id in student_ids:
            self._insert(0, id_key(speaker), "student", id_key(student_id))

    def unreported(self, speaker: str) -> dict[str, Any] | None:
        """What `keep_report` was given by an erasure that was interrupted."""
        query = "SELECT report FROM unreported_erasures WHERE person_hash = ?"
        return json.loads(self._store.value(query, self._hash(id_key(speaker))) or "null")

    def keep_report(self, speaker: str, report: dict[str, Any]) -> None:
        query = "REPLACE INTO unreported_erasures VALUES (?, ?)"
        self._store.execute(query, self._hash(id_key(speaker)), json.dumps(report))

    def drop_report(self, speaker: str) -> None:
        """Its paths may hold the person's name, so it must not linger in the log either."""
        query = "DELETE FROM unreported_erasures WHERE person_hash = ?"
        self._store.execute(query, self._hash(id_key(speaker)))
        _empty_log(self._store)

    def _insert(self, responses: int, *names: str) -> None:
        query = "INSERT OR IGNORE INTO tombstones (person_hash, responses) VALUES (?, ?)"
        self._store.execute(query, self._hash(*names), responses)

    def _hash(self, *names: str) -> str:
        return hashlib.sha256("\n".join([self._salt, *names]).encode()).hexdigest()


def student_id_of(response: Response) -> str:
    return id_key(cell_under(response.extra, "student_id"))


def responses_by(store: Store, speaker: str) -> list[str]:
    return store.column("SELECT id FROM responses WHERE person = ?", id_key(speaker))


def is_named_elsewhere(store: Store, speaker: str) -> bool:
    """By a source that was rebuilt from their words, or by a decision on answers that were renamed."""
    query = """SELECT 1 FROM candidates WHERE person = ?1
               UNION ALL SELECT 1 FROM banked_clusters, json_each(people) WHERE value = ?1
               UNION ALL SELECT 1 FROM sources, json_each(speakers) WHERE id_key(value) = ?1"""
    return bool(store.value(query, id_key(speaker)))


def skipped_files_of(store: Store, speaker: str, student_ids: list[str] | None) -> list[str]:
    """The names of what they handed in that was no response: all, or only under these student ids."""
    rows = store.execute("SELECT name, extra FROM skipped_files WHERE person = ?", id_key(speaker))
    numbers = {name: id_key(cell_under(json.loads(extra), "student_id")) for name, extra in rows}
    return [name for name in numbers if student_ids is None or numbers[name] in map(id_key, student_ids)]


def delete_skipped_files(store: Store, speaker: str, names: list[str]) -> None:
    store.execute(f"DELETE FROM skipped_files WHERE person = ? AND name IN {LISTED}", id_key(speaker), names)


def names_like(store: Store, typed: str) -> list[str]:
    query = f"SELECT DISTINCT {TYPED_NAME} FROM responses WHERE id = ? OR instr(person, ?) LIMIT 5"
    return store.column(query, typed.strip(), id_key(typed))


def numbered_namesakes(store: Store, speaker: str) -> list[str]:
    """Speakers such as "Li Wei_102", whose number was added because a download had two of that name."""
    query = """SELECT DISTINCT speaker FROM responses JOIN texts USING (number)
               WHERE person > ?1 || '_' AND person < ?1 || '`'
               AND id_key(ifnull(json_extract(extra, '$.student_name'), '')) = ?1"""
    return store.column(query, id_key(speaker))


def note_inputs(store: Store, inputs: Mapping[Path, list[str]]) -> None:
    """Remember the ids that were read from each file. Those that the run did not take are passed over."""
    query = f"INSERT OR IGNORE INTO inputs SELECT number, ? FROM responses WHERE id IN {LISTED}"
    with store.transaction():
        for path, ids in inputs.items():
            store.execute(query, path_cell(str(path)), ids)


def inputs_of(store: Store, ids: list[str]) -> list[Path]:
    """Where no input was noted, as before version 3, the one path that held all of that call's inputs."""
    query = f"""SELECT DISTINCT ifnull(path, origin) FROM responses JOIN texts USING (number)
                LEFT JOIN inputs USING (number) WHERE id IN {LISTED}"""
    return sorted(Path(os.fsdecode(path)) for path in store.column(query, ids) if path)


def recordings_of(store: Store, ids: list[str]) -> list[str]:
    """The hash of every recording that these responses ever had."""
    query = f"SELECT recordings.audio_hash FROM recordings JOIN responses USING (number) WHERE id IN {LISTED}"
    return store.column(query, ids)


def blank_notes_naming(store: Store, speaker: str) -> None:
    # In a note, "7" or "a" is no one's name, and "Ann" is not in "cannot".
    if len(key := id_key(speaker)) >= _SHORTEST_NAME:
        name = re.compile(rf"(?<!\w){re.escape(key)}(?!\w)")
        for table in ("decisions", "candidate_decisions"):
            notes = store.execute(f"SELECT number, note FROM {table} WHERE note != ''")
            naming = [number for number, note in notes if name.search(id_key(note))]
            store.execute(f"UPDATE {table} SET note = '' WHERE number IN {LISTED}", naming)


def blank_notes_about(store: Store, ids: list[str]) -> None:
    """A note on a response that has wording or a recording in common with theirs may quote or name them."""
    query = f"""SELECT number FROM responses WHERE id IN {LISTED} OR duplicate_of IN {LISTED}
                OR number IN (SELECT response FROM partners WHERE partner_id IN {LISTED})
                OR id IN (SELECT response_id FROM members
                          WHERE cluster IN (SELECT cluster FROM members WHERE response_id IN {LISTED}))"""
    related = store.column(query, ids, ids, ids, ids)
    store.execute(f"UPDATE decisions SET note = '' WHERE response IN {LISTED}", related)
    people = f"SELECT person FROM responses WHERE number IN {LISTED}"
    store.execute(f"UPDATE candidate_decisions SET note = '' WHERE person IN ({people})", related)
    store.execute("UPDATE jobs SET message = ''")
    store.set_fact(Fact.SCORING_TROUBLE, None)


def quoted_and_gone(store: Store, past: Store) -> list[str]:
    """The ids in this run of the responses that `past` no longer has, even if its folder has been renamed."""
    mark, kept = f"#{past.fact(Fact.ID)[:4]}/", set(past.column("SELECT id FROM responses"))
    ids = store.column(
        "SELECT id FROM earlier UNION SELECT duplicate_of FROM responses WHERE duplicate_of != ''"
    )
    return [id for id in ids if mark in id and id.partition(mark)[2] not in kept]


def drop_decisions_about(store: Store, speaker: str, ids: list[str]) -> None:
    """Decisions about a name go with its last answer. If they rest on these answers, they go now.

    A namesake who stays must not be left with a finding that was someone else's.
    """
    person = id_key(speaker)
    query = f"""SELECT 1 FROM candidate_decisions, json_each(seen)
                WHERE person = ? AND value IN (SELECT number FROM responses WHERE id IN {LISTED})"""
    if store.value(query, person, ids):
        undecided = "decision = '', reason = '', seen = '[]', reopened = 0"
        store.execute(f"UPDATE candidates SET {undecided} WHERE person = ?", person)
        store.execute("DELETE FROM candidate_decisions WHERE person = ?", person)
    store.execute("DELETE FROM candidates WHERE person = ? AND responses = 0", person)


def move_bankings(store: Store, people: list[str], old: Path, new: Path) -> None:
    """What was added to the bank `old` from these people's words is to be sought in `new`."""
    query = f"""UPDATE banked_clusters SET bank = ?
                WHERE bank = ? AND EXISTS (SELECT 1 FROM json_each(people) WHERE value IN {LISTED})"""
    store.execute(query, *(path_cell(stored_path(bank, store.folder)) for bank in (new, old)), people)


def delete_responses(store: Store, ids: list[str]) -> None:
    stages.originals_gone(store, ids)
    store.execute(f"DELETE FROM responses WHERE id IN {LISTED}", ids)


def compact(store: Store) -> None:
    """Deleted words linger in the search index, in free pages and in the write-ahead log."""
    store.execute("INSERT INTO search (search) VALUES ('rebuild')")
    store.execute("VACUUM")
    _empty_log(store)


def _empty_log(store: Store) -> None:
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise RunError(f"a program is still reading {store.folder}. Close it and run the same command again.")
