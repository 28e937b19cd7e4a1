"""Erases a person from a run, so that their words cannot be found in its files afterwards."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from speechplag.errors import InputError, SpeechplagError
from speechplag.identity import id_key
from speechplag.listening import erase_transcripts, file_hash
from speechplag.run import cluster_sources
from speechplag.run.scoring import Scorer
from speechplag.run.steps import cluster, status, tables
from speechplag.run.steps.calibrate import keep_background, stored_background
from speechplag.run.steps.intake import discard_unused_audio
from speechplag.run.store import Store, duplicates, erasure, past_runs, results, stages
from speechplag.run.store.facts import Fact
from speechplag.run.summary import typed


@dataclass(slots=True)
class Erasure:
    responses: int
    cache_entries: int = 0
    #: Sources that were rebuilt without the person, or removed.
    sources: tuple[str, ...] = ()
    #: Copies that were left, for the user to deal with.
    not_reached: tuple[str, ...] = ()
    #: Why other people's responses, whose evidence involved the person, are not scored again yet.
    unfinished: str = ""


def forget(folder: Path | str, speaker: str) -> Erasure:
    """Erase a speaker, or a response that has no speaker. If interrupted, the same call finishes the job.

    Returns what was erased, and which copies were not reached. Raises `InputError` if the run in `folder`
    never had this speaker, and `RunBusy` if another process is writing to it.
    """
    with Store(folder) as store, store.sole_writer():
        ids, earlier = erasure.responses_by(store, speaker), past_runs.responses_by(store, speaker)
        tombstones = erasure.Tombstones(store)
        if not (ids or earlier or speaker in tombstones):
            near = " or ".join(map(repr, erasure.names_like(store, speaker)))
            hint = f" Did you mean {near}?" if near else ""
            raise InputError(f"the run {folder} has no speaker {speaker!r}.{hint}")
        done = Erasure(len(ids), not_reached=tuple(_copies_outside(store, ids, earlier)))
        done.cache_entries = _erase_cached_transcripts(store, ids)
        with store.transaction():
            tombstones.add(speaker, len(ids))
            erasure.blank_notes_naming(store, speaker)
            _erase_rows(store, ids + [row.id for row in earlier])
        _finish(store, [id_key(speaker)], done)
        for later in store.remembered_paths(Fact.LATER_RUNS):
            _erase_quotations(later, store, speaker, done)
        done.not_reached += tuple(_other_files(store))
        return done


def _copies_outside(store: Store, ids: list[str], earlier: list[past_runs.EarlierRow]) -> Iterator[str]:
    for response in store.responses(ids):
        if response.audio and response.audio.parent != store.audio_folder:
            yield f"the original recording {response.audio}"
    for path in filter(Path.exists, erasure.inputs_of(store, ids)):
        yield f"their rows or files in {path}"
    for id in duplicates.other_copies(store, ids):
        yield f"the response {id}, which is the same recording under another speaker's name"
    for run in sorted({row.run for row in earlier}):
        yield f"the earlier run {run}, which needs a `speechplag forget` of its own"


def _erase_cached_transcripts(store: Store, ids: list[str]) -> int:
    """Empty the cache first, while the store can still say which entries are theirs."""
    hashes = set(erasure.recordings_of(store, ids))
    for response in store.responses(ids):
        # A killed run may have cached a transcript that it never stored.
        if response.audio and response.audio.is_file():
            hashes.add(file_hash(response.audio))
    return sum(map(erase_transcripts, hashes))


def _erase_rows(store: Store, ids: list[str]) -> None:
    erasure.delete_responses(store, ids)
    cluster.StoredCohort(store).remove(ids)
    past_runs.drop(store, ids)
    background = stored_background(store)
    members = set(background.members if background else store.list_fact(Fact.BACKGROUND_MEMBERS))
    if not members.isdisjoint(ids):
        keep_background(store, None, refit_on=sorted(members - set(ids)))


def _finish(store: Store, people: list[str], done: Erasure) -> None:
    """Rebuild what was made from the erased rows, and leave no trace of them in any file of the run."""
    shutil.rmtree(store.unpacking_folder, ignore_errors=True)
    discard_unused_audio(store)
    results.withdraw_sources(store, people)
    for bank in cluster_sources.banks_of(store):
        try:
            done.sources += cluster_sources.rebuild_without(store, bank, people)
            done.not_reached += tuple(
                f"the source {id} in the bank {bank}, which another run rebuilt from a speaker of this id: "
                "erase them there or remove the source, and then forget them here again"
                for id in cluster_sources.naming(bank, people)
            )
        except SpeechplagError as error:
            done.not_reached += (f"the bank {bank}, which may hold text rebuilt from their words ({error})",)
    try:
        if stages.any_unscored(store):
            Scorer(store).score(export=False)
    except SpeechplagError as error:
        done.unfinished = f"{error}. Then run: speechplag score --out {typed(store.folder)}"
    status.update_stale(store)
    status.mark_for_review(store)
    erasure.compact(store)
    tables.export(store)


def _erase_quotations(later: Path, store: Store, speaker: str, done: Erasure) -> None:
    """A run that was scored against this one quotes its speakers in clusters."""
    try:
        with Store(later) as run, run.sole_writer():
            with run.transaction():
                _erase_rows(run, past_runs.erased_from(run, store))
            people = [id_key(past_runs.earlier_id(store, speaker))]
            # Responses that the later run has from this speaker itself are its own affair.
            if erasure.responses_by(run, speaker):
                done.not_reached += (f"the later run {later}, which has a speaker of this id too",)
            else:
                people.append(id_key(speaker))
            _finish(run, people, done)
    except SpeechplagError as error:
        done.not_reached += (f"the later run {later}, which may quote them ({error})",)


def _other_files(store: Store) -> list[str]:
    """What else lies in the run's folder: reports, copies and waiting uploads."""
    bank = store.settings.sources
    others = [path for path in sorted(store.folder.iterdir()) if not tables.is_own(path) and path != bank]
    return [f"{path}, which was not searched" for path in others if path.is_file() or any(path.iterdir())]
