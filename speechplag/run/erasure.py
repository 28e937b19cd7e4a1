"""Erases a person from a run, so that their words cannot be found in its files afterwards."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from speechplag.errors import InputError, SpeechplagError
from speechplag.identity import id_key
from speechplag.io.banks import read_bank
from speechplag.io.item_editing import TextChange, edit_item, item_rows, same_words
from speechplag.io.platforms import account_of
from speechplag.io.private import clear_scratch, is_scratch
from speechplag.listening import erase_transcripts, file_hash
from speechplag.run import cluster_sources, namesakes
from speechplag.run.classes import use_items
from speechplag.run.scoring import Scorer
from speechplag.run.steps import cluster, status, tables
from speechplag.run.steps.calibrate import keep_background, stored_background
from speechplag.run.steps.intake import discard_unused_audio
from speechplag.run.store import (
    Store,
    allowance_erasure,
    clusters,
    duplicates,
    erasure,
    past_runs,
    results,
    stages,
)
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
    #: How many allowed texts were cut down to the words that others said too.
    allowed_texts: int = 0


def forget(
    folder: Path | str,
    speaker: str,
    *,
    student_ids: Collection[str] | None = None,
    all_namesakes: bool = False,
    wait: bool = False,
    report: Callable[[Erasure], object] | None = None,
) -> Erasure:
    """Erase a speaker, or a response that has no speaker. If interrupted, the same call finishes the job.

    Args:
        folder: The run.
        speaker: In any letter case or spacing.
        student_ids: Where the name may be several people, erase only these of `submissions_of`.
        all_namesakes: Erase everything under the name, whatever its student ids.
        wait: Queue behind another writer.
        report: Called with the result while the run still holds it, so that no kill can lose it.

    Returns:
        What was erased, and which copies were not reached.

    Raises:
        NamesakesError: The name may be several people, and no choice was given. Nothing is erased.
        InputError: The run never had this speaker, or one of these student ids.
        RunBusy: Another process is writing to the run.
    """
    with Store(folder) as store, store.sole_writer(wait=wait):
        tombstones = erasure.Tombstones(store)
        interrupted = tombstones.unreported(speaker)
        done = _from_report(interrupted) if interrupted else Erasure(0)
        if student_ids is not None and not all_namesakes:
            _erase_first(store, speaker, list(student_ids), done)
        elif all_namesakes or not namesakes.may_be_namesakes(store, speaker):
            _erase_first(store, speaker, None, done)
        elif not interrupted:
            raise namesakes.NamesakesError(speaker, namesakes.submissions_of(store, speaker))
        _finish_everywhere(store, speaker, done)
        done.not_reached = tuple(dict.fromkeys([*done.not_reached, *_other_files(store)]))
        if report:
            report(done)
        tombstones.drop_report(speaker)
        return done


def remove(folder: Path | str, id: str, *, wait: bool = False) -> Erasure:
    """Delete one response, such as a wrong upload, with all that was made from it. It may be added again.

    The result and the errors are those of `forget`. If interrupted, the same call finishes the job.
    """
    with Store(folder) as store, store.sole_writer(wait=wait):
        tombstones, key, done = erasure.Tombstones(store), f"the response {id}", Erasure(1)
        if entry := store.entry(id):
            done.cache_entries = _erase_cached_transcripts(store, [id])
            with store.transaction():
                tombstones.keep_report(key, {"speaker": entry.response.speaker or id})
                _erase_rows(store, [id])
        if not (begun := tombstones.unreported(key)):
            raise InputError(f"the run {folder} has no response {id!r}")
        _finish_everywhere(store, begun["speaker"], done)
        tombstones.drop_report(key)
        return done


def _finish_everywhere(store: Store, speaker: str, done: Erasure) -> None:
    _finish(store, [id_key(speaker)], done)
    for later in store.remembered_paths(Fact.LATER_RUNS):
        _erase_quotations(later, store, speaker, done)
    done.sources = tuple(dict.fromkeys(done.sources))


def _from_report(report: dict[str, Any]) -> Erasure:
    return replace(Erasure(**report), sources=(), not_reached=tuple(report["not_reached"]))


def _erase_first(store: Store, speaker: str, student_ids: list[str] | None, done: Erasure) -> None:
    """Delete the person's own rows, all or none, and keep what only those rows can tell."""
    ids, earlier = erasure.responses_by(store, speaker), past_runs.responses_by(store, speaker)
    tombstones, skipped = erasure.Tombstones(store), erasure.skipped_files_of(store, speaker, student_ids)
    if student_ids is not None:
        ids = namesakes.chosen_responses(store, speaker, student_ids)
    elif not (ids or earlier or skipped or speaker in tombstones or tombstones.has_namesake_of(speaker)):
        near = " or ".join(map(repr, erasure.names_like(store, speaker)))
        hint = f" Did you mean {near}?" if near else ""
        raise InputError(f"the run {store.folder} has no speaker {speaker!r}.{hint}")
    done.cache_entries += _erase_cached_transcripts(store, ids)
    _erase_from_allowances(store, ids, done)
    with store.transaction():
        if student_ids is None:
            # The server may have taken in another of theirs meanwhile.
            ids = erasure.responses_by(store, speaker)
            tombstones.add(speaker, len(ids))
        else:
            tombstones.add_submissions(speaker, student_ids, len(ids))
        # A later download may spell their name in another way.
        for account in filter(None, map(account_of, store.responses(ids))):
            tombstones.add(account, 0)
        done.responses += len(ids)
        done.not_reached += tuple(_copies_outside(store, speaker, ids, earlier))
        done.not_reached += tuple(f"the file {name}, which was skipped when it was given" for name in skipped)
        erasure.delete_skipped_files(store, speaker, skipped)
        tombstones.keep_report(speaker, asdict(done))
        erasure.blank_notes_naming(store, speaker)
        # An earlier run's answers under this name may be the namesake's.
        ids += [row.id for row in earlier if student_ids is None]
        erasure.blank_notes_about(store, ids)
        _erase_rows(store, ids)


def _copies_outside(
    store: Store, speaker: str, ids: list[str], earlier: list[past_runs.EarlierRow]
) -> Iterator[str]:
    recordings = [response.audio for response in store.responses(ids) if response.audio]
    for path in recordings:
        if path.parent != store.audio_folder:
            yield f"the original recording {path}"
    for path in erasure.inputs_of(store, ids):
        if path.exists() and path not in recordings:
            yield f"their rows or files in {path}"
    for id in duplicates.other_copies(store, ids):
        yield f"the response {id}, which is the same recording under another speaker's name"
    for other in erasure.numbered_namesakes(store, speaker):
        yield f"the speaker {other}, who has the same name and may be the same person"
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


def _erase_from_allowances(store: Store, ids: list[str], done: Erasure) -> None:
    """Later runs inherit allowed text. They come first, while this run can still tell which is theirs."""
    if changes := allowance_erasure.without_words_of(store, ids):
        for later in store.remembered_paths(Fact.LATER_RUNS):
            # One that cannot be written is reported when its quotations are erased.
            with suppress(SpeechplagError), Store(later) as run, run.explaining_faults():
                _change_allowed(run, changes, done)
        _change_allowed(store, changes, done)
        done.allowed_texts += len(changes)


def _change_allowed(store: Store, changes: dict[str, str], done: Erasure) -> None:
    """What is allowed in the app is also a row of the run's table of prompts."""
    if table := store.settings.items:
        try:
            for row, (old, new) in product(item_rows(table), changes.items()):
                if same_words(row.text, old):
                    edit_item(table, row.item, [TextChange(old, new)])
            if table.exists():
                use_items(store, table)
        except InputError as error:
            done.not_reached += (f"the table of prompts {table}, which may have words of theirs ({error})",)
    allowance_erasure.rewrite(store, changes)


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
    clear_scratch(store.folder)
    discard_unused_audio(store)
    results.withdraw_sources(store, people)
    for bank in cluster_sources.banks_of(store):
        try:
            _erase_from_bank(store, bank, people, done)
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


def _erase_from_bank(store: Store, bank: Path, people: list[str], done: Erasure) -> None:
    # A killed `sources add` leaves its copy of the bank beside it, or in it.
    for folder in (bank.parent, bank):
        clear_scratch(folder)
    cluster_of = {record.source: record.cluster for record in clusters.bankings_of(store, bank, people)}
    rebuilt = cluster_sources.rebuild_without(store, bank, people)
    done.sources += rebuilt
    if not bank.exists():
        return
    gone = [person for person in people if not erasure.responses_by(store, person)]
    done.not_reached += tuple(
        f"the source {id} in the bank {bank}, which another run rebuilt from a speaker of this id: "
        "erase them there or remove the source, and then forget them here again"
        for id in cluster_sources.naming(bank, gone)
    )
    if gone != people:
        # Someone of the same name stays, and a later erasure must find their words too.
        for source in read_bank(bank).sources:
            if source.id in rebuilt and source.id in cluster_of:
                clusters.record_banking(store, bank, source, cluster_of[source.id])


def _erase_quotations(later: Path, store: Store, speaker: str, done: Erasure) -> None:
    """A run that was scored against this one quotes its speakers in clusters."""
    try:
        with Store(later) as run, run.sole_writer():
            with run.transaction():
                quoted = past_runs.erased_from(run, store)
                quoted += erasure.copied_and_gone(run, store, past_runs.earlier_id(store, ""))
                erasure.blank_notes_about(run, quoted)
                _erase_rows(run, quoted)
            # Responses that the later run has from this speaker itself are its own affair.
            if erasure.responses_by(run, speaker):
                done.not_reached += (f"the later run {later}, which has a speaker of this id too",)
            _finish(run, [id_key(past_runs.earlier_id(store, speaker)), id_key(speaker)], done)
    except SpeechplagError as error:
        done.not_reached += (f"the later run {later}, which may quote them ({error})",)


def _other_files(store: Store) -> list[str]:
    """What else lies in the run's folder: reports, copies and waiting uploads."""
    bank = store.settings.sources
    others = [path for path in sorted(store.folder.iterdir()) if not tables.is_own(path) and path != bank]
    filled = (path for path in others if not path.is_dir() or any(path.iterdir()))
    return [f"{path}, which was not searched" for path in filled if not is_scratch(path.name)]
