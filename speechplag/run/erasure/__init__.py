"""Erases a person from a run, so that their words cannot be found in its files afterwards."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io.platforms import account_of
from speechplag.listening import erase_transcripts, file_hash
from speechplag.run import cluster_sources, namesakes
from speechplag.run.classes import default_items
from speechplag.run.erasure.allowed_text import erase_from_allowances
from speechplag.run.erasure.outcome import Erasure
from speechplag.run.erasure.rebuilding import erase_rows, finish_everywhere
from speechplag.run.steps import tables
from speechplag.run.store import (
    Store,
    duplicates,
    erasure,
    past_runs,
)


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
        done = Erasure.resumed(interrupted) if interrupted else Erasure(0)
        if student_ids is not None and not all_namesakes:
            _erase_first(store, speaker, list(student_ids), done)
        elif all_namesakes or not namesakes.may_be_namesakes(store, speaker):
            _erase_first(store, speaker, None, done)
        elif not interrupted:
            raise namesakes.NamesakesError(speaker, namesakes.submissions_of(store, speaker))
        finish_everywhere(store, speaker, done)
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
                erase_rows(store, [id])
        if not (begun := tombstones.unreported(key)):
            raise InputError(f"the run {folder} has no response {id!r}")
        finish_everywhere(store, begun["speaker"], done)
        tombstones.drop_report(key)
        return done


def _erase_first(store: Store, speaker: str, student_ids: list[str] | None, done: Erasure) -> None:
    """Delete the person's own rows, all or none, and keep what only those rows can tell."""
    ids, earlier = erasure.responses_by(store, speaker), past_runs.responses_by(store, speaker)
    tombstones, skipped = erasure.Tombstones(store), erasure.skipped_files_of(store, speaker, student_ids)
    was_erased = speaker in tombstones or tombstones.has_namesake_of(speaker)
    if student_ids is not None:
        ids = namesakes.chosen_responses(store, speaker, student_ids)
    elif not (ids or earlier or skipped or was_erased or erasure.is_named_elsewhere(store, speaker)):
        near = " or ".join(map(repr, erasure.names_like(store, speaker)))
        hint = f" Did you mean {near}?" if near else ""
        raise InputError(f"the run {store.folder} has no speaker {speaker!r}.{hint}")
    done.cache_entries += _erase_cached_transcripts(store, ids)
    erase_from_allowances(store, ids, done)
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
        erasure.drop_decisions_about(store, speaker, ids)
        # An earlier run's answers under this name may be the namesake's.
        ids += [row.id for row in earlier if student_ids is None]
        erasure.blank_notes_about(store, ids)
        erase_rows(store, ids)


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


def _other_files(store: Store) -> list[str]:
    """What else lies in the run's folder: reports, copies and waiting uploads."""
    searched = (*cluster_sources.banks_of(store), store.settings.items, default_items(store))
    others = [
        path for path in sorted(store.folder.iterdir()) if not (tables.is_own(path) or path in searched)
    ]
    return [f"{path}, which was not searched" for path in others if not path.is_dir() or any(path.iterdir())]
