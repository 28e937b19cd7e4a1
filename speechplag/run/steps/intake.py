"""Takes responses into a run, telling the new and the changed from those it has already."""

import dataclasses
import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from speechplag.errors import InputError
from speechplag.identity import id_key
from speechplag.io.responses import ResponseBatch
from speechplag.listening import file_hash
from speechplag.records import Response, Status
from speechplag.run.settings import stored_path
from speechplag.run.store import Store, class_list, erasure, intake
from speechplag.run.store.facts import Fact
from speechplag.run.store.intake import Change
from speechplag.run.store.rows import path_cell, storable

_ROWS_A_TRANSACTION = 1000


@dataclass(frozen=True, slots=True)
class Intake:
    #: Every response that was given and is now in the run.
    ids: tuple[str, ...] = ()
    new: int = 0
    changed: int = 0
    #: How many were left out because their speaker has been erased.
    erased: int = 0
    #: How many keep their transcript although their recording is no longer there.
    archived: int = 0


def add(
    store: Store,
    responses: Iterable[Response],
    *,
    keep_audio: bool = False,
    replace: bool = False,
    origin: str = "",
) -> Intake:
    """Store responses to be scored. New ones are accepted even while another process scores the run.

    Args:
        store: The run.
        responses: One with a known id and other content takes the old one's place.
        keep_audio: Move the recordings into the run.
        replace: Take the old one's place even where it looks like someone else's response.
        origin: The path that the responses were read from, which `forget` names.

    Returns:
        The ids that the run now has, and how many were new, changed or left out.

    Raises:
        InputError: An id is someone else's. Nothing is stored.
        RunBusy: A response has changed, and another process is writing to the run.
    """
    given = list(_under_known_columns(store, map(storable, responses)))
    tombstones = erasure.Tombstones(store)
    wanted = [response for response in given if not tombstones.covers(response)]
    ids, archived = tuple(response.id for response in wanted), set()
    new = known = 0
    changed = []
    for response in wanted:
        old = intake.stored(store, response.id)
        known += old is not None
        if old and response.error and _is_archived(store, old):
            archived.add(response.id)
        elif old and change_of(store, response, old):
            changed.append(response)
    if not replace:
        for response in changed:
            _check_same_candidate(store, response, origin, is_new_edition=2 * len(changed) <= known)
    wanted = [response for response in wanted if response.id not in archived]
    with store.sole_writer() if changed else nullcontext():
        for start in range(0, len(wanted), _ROWS_A_TRANSACTION):
            with store.transaction():
                page = wanted[start : start + _ROWS_A_TRANSACTION]
                intake.note_columns(store, page)
                new += sum(_put(store, response, keep_audio, origin) for response in page)
    return Intake(ids, new, len(changed), len(given) - len(ids), len(archived))


def _under_known_columns(store: Store, responses: Iterable[Response]) -> Iterator[Response]:
    """`Centre` in one table and `centre` in the next are one column, under its first spelling."""
    known = store.list_fact(Fact.EXTRA_COLUMNS)
    spelled, spellings = set(known), {id_key(name): name for name in reversed(known)}
    for response in responses:
        if spelled.issuperset(response.extra):
            yield response
            continue
        extra: dict[str, str] = {}
        for name, cell in response.extra.items():
            first = name if name in spelled else spellings.setdefault(id_key(name), name)
            # One table may have both spellings, as two columns.
            name = name if first in response.extra or first in extra else first
            extra[name] = cell
        spelled.update(extra)
        yield dataclasses.replace(response, extra=extra)


def note_skipped(store: Store, batch: ResponseBatch) -> None:
    """Remember whose files were passed over, for the class list."""
    # Where no one is named, a file's name stands for its speaker, as a response's does.
    has_speakers = any(response.speaker for response in batch.responses)
    files = []
    for file in batch.skipped:
        if file.speaker or not has_speakers:
            speaker = file.speaker or file.name.removesuffix(Path(file.name).suffix)
            files.append(storable(Response(file.name, speaker=speaker, extra=file.extra, error=file.reason)))
    tombstones = erasure.Tombstones(store)
    if files := [file for file in files if not tombstones.covers(file)]:
        with store.transaction():
            intake.note_columns(store, files)
            class_list.note_skipped(store, files)


def _is_archived(store: Store, old: sqlite3.Row) -> bool:
    """Whether a recording was heard and has since been moved away, which must not cost its transcript."""
    was_heard = old["audio"] and old["audio_hash"] and old["status"] != Status.ERROR
    return bool(was_heard) and not (store.folder / os.fsdecode(old["audio"])).exists()


def change_of(store: Store, response: Response, old: sqlite3.Row) -> Change:
    if not _is_same_recording(store, response.audio, old):
        return Change.RECORDING
    if response.transcript != (old["text"] if old["ready"] else None):
        return Change.TRANSCRIPT
    if id_key(response.speaker) != id_key(old["speaker"]) or id_key(response.item) != id_key(old["item"]):
        return Change.CONTEXT
    return Change.NONE if response.error == old["error"] else Change.CONTEXT


def _is_same_recording(store: Store, audio: Path | None, old: sqlite3.Row) -> bool:
    if audio is None or old["audio"] is None:
        return audio is None and old["audio"] is None
    stamp = _stamp(audio)
    if stamp and stamp == old["audio_stamp"]:
        return True
    if not stamp:
        return stored_path(audio, store.folder) == os.fsdecode(old["audio"])
    with suppress(OSError):
        return bool(file_hash(audio) == old["audio_hash"])
    return False


def _stamp(path: Path) -> str:
    """Changes whenever the file does, and is empty when there is no file."""
    with suppress(OSError):
        if path.is_file():
            stat = path.stat()
            return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
    return ""


def _check_same_candidate(store: Store, response: Response, origin: str, *, is_new_edition: bool) -> None:
    """Two days' inputs may both hold a `001`, and the second must not silently push out the first.

    An input under another name is a new edition of the old one if most of their common ids are unchanged.
    """
    old = intake.stored(store, response.id)
    if old is None or old["status"] == Status.ERROR or change_of(store, response, old) < Change.TRANSCRIPT:
        return
    if response.speaker and old["speaker"]:
        is_same, holder = response.person == old["person"], f"speaker {old['speaker']!r}"
    else:
        holder = os.fsdecode(old["origin"])
        same_file = response.audio and path_cell(stored_path(response.audio, store.folder)) == old["audio"]
        is_same = is_new_edition or holder == origin or bool(same_file)
    if is_same:
        return
    raise InputError(
        f"the run already has another response with the id {response.id!r}, from {holder or 'an upload'}. "
        "Give the new one another id or another run, or add --replace to put it in the old one's place."
    )


def _put(store: Store, response: Response, keep_audio: bool, origin: str) -> bool:
    """Write one response, and say whether it is new."""
    old = intake.stored(store, response.id)
    change = change_of(store, response, old) if old else Change.NONE
    audio_hash = ""
    if response.audio and (keep_audio or response.audio.is_relative_to(store.unpacking_folder)):
        audio_hash = file_hash(response.audio)
        response = dataclasses.replace(response, audio=_kept(store, response.audio, audio_hash))
    stamp = _stamp(response.audio) if response.audio else ""
    intake.save(store, response, old, change, origin=origin, audio_stamp=stamp, audio_hash=audio_hash)
    return old is None


def _kept(store: Store, path: Path, audio_hash: str) -> Path:
    suffix = path.suffix.lower() if re.fullmatch(r"\.\w{1,8}", path.suffix) else ""
    kept = store.audio_folder / f"{audio_hash}{suffix}"
    if not kept.exists():
        store.audio_folder.mkdir(mode=0o700, exist_ok=True)
        # A move from another disk is a copy, which can be cut short.
        Path(shutil.move(path, kept.with_suffix(".partial"))).replace(kept)
    elif not path.samefile(kept):
        path.unlink()
    return kept


def discard_unused_audio(store: Store) -> None:
    """Delete kept recordings that no response has any more."""
    if store.audio_folder.is_dir():
        # `add` moves a recording in and writes its row in one transaction, so none is caught halfway.
        with store.transaction():
            used = intake.kept_recordings(store)
            for path in store.audio_folder.iterdir():
                if path.name not in used and re.match(r"[0-9a-f]{64}", path.name):
                    path.unlink()
