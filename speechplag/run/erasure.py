"""Erases a person from a run, so that their words cannot be found in its files afterwards."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from speechplag.errors import InputError, RunError, SpeechplagError
from speechplag.listening import erase_transcripts, file_hash
from speechplag.run import cluster_sources
from speechplag.run.past_runs import earlier_id
from speechplag.run.scoring import Scorer
from speechplag.run.steps import cluster, status, tables
from speechplag.run.steps.detect import keep_background, stored_background
from speechplag.run.steps.intake import discard_unused_audio, free_duplicates, withdraw_results
from speechplag.run.store import LISTED, Store
from speechplag.run.summary import typed

_SHORTEST_NAME = 3


@dataclass(frozen=True, slots=True)
class Erasure:
    responses: int
    cache_entries: int
    #: Sources that were rebuilt without the person, or removed.
    sources: tuple[str, ...]
    #: Copies that were left, for the user to deal with.
    not_reached: tuple[str, ...]
    #: Why other people's responses, whose evidence involved the person, are not scored again yet.
    unfinished: str = ""


@dataclass
class _Work:
    sources: list[str] = field(default_factory=list)
    not_reached: list[str] = field(default_factory=list)
    unfinished: str = ""


def forget(folder: Path | str, speaker: str) -> Erasure:
    """Erase a speaker, or a response that has no speaker. If interrupted, the same call finishes the job."""
    with Store(folder) as store, store.sole_writer():
        ids = store.column("SELECT id FROM responses WHERE person = ?", speaker)
        earlier = store.column("SELECT id FROM earlier WHERE person = ?", speaker)
        if not (ids or earlier or store.is_erased(speaker)):
            raise InputError(f"the run {folder} has no speaker {speaker!r}.{_suggestions(store, speaker)}")
        work = _Work(not_reached=list(_copies_outside(store, ids, earlier)))
        cache_entries = _erase_recordings(store, ids)
        with store.transaction() as db:
            db.execute(
                "INSERT OR IGNORE INTO tombstones (person_hash, responses) VALUES (?, ?)",
                (store.person_hash(speaker), len(ids)),
            )
            _blank_notes_naming(store, speaker)
            _erase_rows(store, ids + earlier)
        _finish(store, {speaker}, work)
        for later in store.remembered_paths("later_runs"):
            _erase_quotations(later, store, speaker, work)
        work.not_reached += _strangers(store)
        return Erasure(len(ids), cache_entries, tuple(work.sources), tuple(work.not_reached), work.unfinished)


def _suggestions(store: Store, typed_id: str) -> str:
    query = "SELECT DISTINCT person FROM responses WHERE id = ?1 OR instr(lower(person), lower(?1)) LIMIT 5"
    near = store.column(query, typed_id.strip())
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""


def _copies_outside(store: Store, ids: Sequence[str], earlier: Sequence[str]) -> Iterator[str]:
    listed = json.dumps(ids)
    for response in store.responses(ids):
        if response.audio and response.audio.parent != store.audio_folder:
            yield f"the original recording {response.audio}"
    query = f"""SELECT DISTINCT origin FROM responses JOIN texts USING (number)
                WHERE id IN {LISTED} AND origin != ''"""
    yield from (
        f"their rows or files in {path}"
        for path in map(os.fsdecode, store.column(query, listed))
        if Path(path).exists()
    )
    query = f"""WITH theirs AS (SELECT id, duplicate_of FROM responses WHERE id IN {LISTED})
                SELECT id FROM responses WHERE id NOT IN (SELECT id FROM theirs) AND (
                    id IN (SELECT duplicate_of FROM theirs) OR duplicate_of IN (SELECT id FROM theirs)
                    OR duplicate_of IN (SELECT duplicate_of FROM theirs WHERE duplicate_of != ''))"""
    for id in store.column(query, listed):
        yield f"the response {id}, which is the same recording under another speaker's name"
    for run in store.column(f"SELECT DISTINCT run FROM earlier WHERE id IN {LISTED}", json.dumps(earlier)):
        yield f"the earlier run {run}, which needs a `speechplag forget` of its own"


def _erase_recordings(store: Store, ids: Sequence[str]) -> int:
    """Empty the cache first, while the store can still say which entries are theirs."""
    query = f"SELECT recordings.audio_hash FROM recordings JOIN responses USING (number) WHERE id IN {LISTED}"
    hashes = set(store.column(query, json.dumps(ids)))
    for response in store.responses(ids):
        # A killed run may have cached a transcript that it never stored.
        if response.audio and response.audio.is_file():
            hashes.add(file_hash(response.audio))
    return sum(map(erase_transcripts, hashes))


def _blank_notes_naming(store: Store, speaker: str) -> None:
    # In a note, "7" or "a" is no one's name, and "Ann" is not in "cannot".
    if len(speaker) >= _SHORTEST_NAME:
        name = re.compile(rf"(?<!\w){re.escape(speaker)}(?!\w)", re.IGNORECASE)
        notes = store.db.execute("SELECT number, note FROM decisions WHERE note != ''").fetchall()
        naming = [(number,) for number, note in notes if name.search(note)]
        store.db.executemany("UPDATE decisions SET note = '' WHERE number = ?", naming)


def _erase_rows(store: Store, ids: Sequence[str]) -> None:
    db, listed = store.db, json.dumps(ids)
    # A rater's note on a response from the same cluster may quote or name the person.
    db.execute(
        f"""UPDATE decisions SET note = '' WHERE response IN (
                SELECT number FROM responses WHERE duplicate_of IN {LISTED} OR id IN (
                    SELECT response_id FROM members
                    WHERE cluster IN (SELECT cluster FROM members WHERE response_id IN {LISTED})))""",
        (listed, listed),
    )
    db.execute("UPDATE jobs SET message = ''")
    free_duplicates(store, ids)
    db.execute(f"DELETE FROM responses WHERE id IN {LISTED}", (listed,))
    cluster.Linker(store).remove(ids)
    db.execute(f"DELETE FROM earlier WHERE id IN {LISTED}", (listed,))
    background = stored_background(store)
    members = list(background.members) if background else json.loads(store.fact("background_members") or "[]")
    if not set(ids).isdisjoint(members):
        keep_background(store, None, refit_on=sorted(set(members) - set(ids)))


def _finish(store: Store, people: set[str], work: _Work) -> None:
    """Rebuild what was made from the erased rows, and leave no trace of them in any file of the run."""
    shutil.rmtree(store.unpacking_folder, ignore_errors=True)
    discard_unused_audio(store)
    for bank in store.remembered_paths("banks_added_to"):
        try:
            work.sources += cluster_sources.rebuild_without(store, bank, people)
        except SpeechplagError as error:
            work.not_reached.append(f"the bank {bank}, to which this run's clusters were added ({error})")
    _withdraw_sources(store, people, work)
    try:
        if store.value(
            "SELECT 1 FROM responses WHERE scored_with = '' AND (heard_with != '' OR audio IS NULL)"
        ):
            Scorer(store).score(export=False)
    except SpeechplagError as error:
        work.unfinished = f"{error}. Then run: speechplag score --out {typed(store.folder)}"
    status.settle_the_rest(store)
    status.mark_for_review(store)
    _compact(store)
    tables.export(store)


def _withdraw_sources(store: Store, people: set[str], work: _Work) -> None:
    """Drop the stored sources rebuilt from the person's words, with the passages that quote them."""
    theirs = f"EXISTS (SELECT 1 FROM json_each(sources.speakers) WHERE value IN {LISTED})"
    with store.transaction() as db:
        listed = json.dumps(list(people))
        ids = store.column(f"DELETE FROM sources WHERE {theirs} RETURNING id", listed)
        if ids:
            quoting = f"""SELECT DISTINCT responses.id
                          FROM responses JOIN results USING (number), json_each(passages) AS passage
                          WHERE json_extract(passage.value, '$.source') IN {LISTED}"""
            withdraw_results(store, [row[0] for row in db.execute(quoting, (json.dumps(ids),))])
    for id in sorted(set(ids) - set(work.sources)):
        work.not_reached.append(
            f"the source {id} in the bank {store.settings.sources}, which another run rebuilt from a speaker "
            "of this id: erase them there or remove the source, and then forget them here again"
        )


def _compact(store: Store) -> None:
    """Deleted words linger in the search index, in free pages and in the write-ahead log."""
    with store.transaction() as db:
        db.execute("INSERT INTO search (search) VALUES ('rebuild')")
    store.db.execute("VACUUM")
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise RunError(f"a program is still reading {store.folder}. Close it and run the same command again.")


def _erase_quotations(later: Path, store: Store, speaker: str, work: _Work) -> None:
    """A run that was scored against this one quotes its speakers in clusters."""
    try:
        with Store(later) as run, run.sole_writer():
            rows = run.db.execute("SELECT id, response_id FROM earlier WHERE run = ?", (str(store.folder),))
            ours = set(store.column("SELECT id FROM responses"))
            with run.transaction():
                _erase_rows(run, [id for id, response_id in rows.fetchall() if response_id not in ours])
            # Responses that the later run has from this speaker itself are its own affair.
            has_them = run.value("SELECT 1 FROM responses WHERE person = ?", speaker)
            _finish(run, {earlier_id(store, speaker), *([] if has_them else [speaker])}, work)
            if has_them:
                work.not_reached.append(f"the later run {later}, which has a speaker of this id too")
    except SpeechplagError as error:
        work.not_reached.append(f"the later run {later}, which may quote them ({error})")


def _strangers(store: Store) -> list[str]:
    """What else lies in the run's folder: reports, copies and waiting uploads."""
    bank = store.settings.sources
    others = [path for path in sorted(store.folder.iterdir()) if not tables.is_own(path) and path != bank]
    return [f"{path}, which was not searched" for path in others if path.is_file() or any(path.iterdir())]
