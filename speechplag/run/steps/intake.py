"""Takes responses into a run, telling the new and the changed from those it has already."""

import dataclasses
import json
import os
import re
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from speechplag.errors import InputError
from speechplag.listening import file_hash
from speechplag.records import Response, Status
from speechplag.run.settings import stored_path
from speechplag.run.store import LISTED, Store
from speechplag.run.store.rows import PENDING, path_cell, response_digest, storable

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

    `keep_audio` moves the recordings into the run. A known id with other content takes the old one's place,
    but where it looks like someone else's response, that needs `replace`.
    """
    given = list(map(storable, responses))
    anyone_erased = store.value("SELECT 1 FROM tombstones")
    wanted = [r for r in given if not (anyone_erased and store.is_erased(r.person))]
    ids, archived = tuple(response.id for response in wanted), set()
    new = known = 0
    changed = []
    for response in wanted:
        old = _stored(store, response.id)
        known += old is not None
        if old and response.error and _is_archived(store, old):
            archived.add(response.id)
        elif old and not _Change(store, response, old).is_slight:
            changed.append(response)
    for response in () if replace else changed:
        _check_same_candidate(store, response, origin, is_new_edition=2 * len(changed) <= known)
    wanted = [response for response in wanted if response.id not in archived]
    with store.sole_writer() if changed else nullcontext():
        for start in range(0, len(wanted), _ROWS_A_TRANSACTION):
            with store.transaction():
                page = wanted[start : start + _ROWS_A_TRANSACTION]
                _note_columns(store, page)
                new += sum(_put(store, response, keep_audio, origin) for response in page)
    return Intake(ids, new, len(changed), len(given) - len(ids), len(archived))


def _stored(store: Store, id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = store.db.execute(
        """SELECT number, id, speaker, item, form, "group", status, audio, audio_hash, audio_stamp,
                  text, ready, label, extra, error, origin
           FROM responses JOIN texts USING (number) WHERE id = ?""",
        (id,),
    ).fetchone()
    return row


def _is_archived(store: Store, old: sqlite3.Row) -> bool:
    """Whether a recording was heard and has since been moved away, which must not cost its transcript."""
    was_heard = old["audio"] and old["audio_hash"] and old["status"] != Status.ERROR
    return bool(was_heard) and not (store.folder / os.fsdecode(old["audio"])).exists()


class _Change:
    """How a response differs from the stored one with its id."""

    def __init__(self, store: Store, response: Response, old: sqlite3.Row) -> None:
        self.recording = not _is_same_recording(store, response.audio, old)
        self.words = self.recording or response.transcript != (old["text"] if old["ready"] else None)
        context = (response.speaker, response.item, response.error)
        #: True when nothing that is scored has changed.
        self.is_slight = not self.words and context == (old["speaker"], old["item"], old["error"])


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
    old = _stored(store, response.id)
    if old is None or old["status"] == Status.ERROR or not _Change(store, response, old).words:
        return
    if response.speaker and old["speaker"]:
        is_same, holder = response.speaker == old["speaker"], f"speaker {old['speaker']!r}"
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


def _note_columns(store: Store, responses: Sequence[Response]) -> None:
    known = json.loads(store.fact("extra_columns") or "[]")
    columns = list(dict.fromkeys([*known, *(name for response in responses for name in response.extra)]))
    if columns != known:
        store.set_fact("extra_columns", json.dumps(columns))


def _put(store: Store, response: Response, keep_audio: bool, origin: str) -> bool:
    """Write one response, and say whether it is new."""
    old = _stored(store, response.id)
    change = _Change(store, response, old) if old else None
    audio_hash = ""
    if response.audio and (keep_audio or response.audio.is_relative_to(store.unpacking_folder)):
        audio_hash = file_hash(response.audio)
        response = dataclasses.replace(response, audio=_kept(store, response.audio, audio_hash))
    cells: dict[str, object] = {
        "id": response.id,
        "speaker": response.speaker,
        "person": response.person,
        "form": response.form,
        "item": response.item,
        "group": response.group,
        "audio": response.audio and path_cell(stored_path(response.audio, store.folder)),
        "audio_stamp": _stamp(response.audio) if response.audio else "",
        "audio_hash": audio_hash,
        "digest": response_digest(response),
        "text": response.transcript or "",
        "ready": response.transcript is not None,
        "label": response.label,
        "extra": json.dumps(dict(response.extra), ensure_ascii=False),
        "error": response.error,
        "origin": path_cell(origin),
    }
    if old and change:
        _update(store, cells | {"number": old["number"]}, old, change)
    else:
        _insert(store, cells)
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


def _insert(store: Store, cells: dict[str, object]) -> None:
    cells["number"] = store.db.execute(
        """INSERT INTO responses
           (id, speaker, person, form, item, "group", audio, audio_stamp, audio_hash, digest) VALUES
           (:id, :speaker, :person, :form, :item, :group, :audio, :audio_stamp, :audio_hash, :digest)""",
        cells,
    ).lastrowid
    store.db.execute(
        """INSERT INTO texts (number, text, ready, label, extra, error, origin)
           VALUES (:number, :text, :ready, :label, :extra, :error, :origin)""",
        cells,
    )


def _update(store: Store, cells: dict[str, object], old: sqlite3.Row, change: _Change) -> None:
    db = store.db
    described = ("form", "group", "audio", "audio_stamp", "label", "extra")
    if not change.is_slight or any(cells[name] != old[name] for name in described):
        db.execute(
            """UPDATE responses SET speaker = :speaker, person = :person, form = :form, item = :item,
                   "group" = :group, audio = :audio, audio_stamp = :audio_stamp WHERE number = :number""",
            cells,
        )
        db.execute(
            """UPDATE texts SET label = :label, extra = :extra, error = :error, origin = :origin
               WHERE number = :number""",
            cells,
        )
    if change.recording:
        db.execute("UPDATE texts SET heard = NULL WHERE number = :number", cells)
        db.execute(
            "UPDATE responses SET audio_hash = :audio_hash, heard_with = '' WHERE number = :number", cells
        )
        db.execute("DELETE FROM landmarks WHERE number = :number", cells)
    elif old["status"] == Status.ERROR:
        # The cause may have passed.
        db.execute("UPDATE responses SET heard_with = '' WHERE number = :number", cells)
    if not change.is_slight:
        db.execute("UPDATE texts SET text = :text, ready = :ready WHERE number = :number", cells)
        rewrite_text(store, store.responses([old["id"]])[0])


def rewrite_text(store: Store, response: Response) -> None:
    """Store a response's words as they now are, and withdraw all that was concluded from the old ones."""
    db, number = store.db, store.value("SELECT number FROM responses WHERE id = ?", response.id)
    db.execute("UPDATE texts SET text = ? WHERE number = ?", (response.text, number))
    db.execute(
        "UPDATE responses SET digest = ?, compared = 0, duplicate_of = '', twin = 0 WHERE number = ?",
        (response_digest(response), number),
    )
    db.execute(
        "UPDATE clusters SET digest = '' WHERE id IN (SELECT cluster FROM members WHERE response_id = ?)",
        (response.id,),
    )
    db.execute("DELETE FROM members WHERE response_id = ?", (response.id,))
    withdraw_results(store, [response.id, *free_duplicates(store, [response.id])])


def free_duplicates(store: Store, originals: Sequence[str]) -> list[str]:
    """Have the duplicates of these responses stand for themselves again, and return their ids."""
    return store.column(
        f"""UPDATE responses SET duplicate_of = '', twin = 0, compared = 0, scored_with = ''
            WHERE duplicate_of != '' AND duplicate_of IN {LISTED} RETURNING id""",
        json.dumps(originals),
    )


def withdraw_results(store: Store, ids: Sequence[str]) -> None:
    numbers = store.column(
        f"""UPDATE responses SET status = '{PENDING}', score = NULL, source = '', cluster = '', strength = -1,
                review = 0, scored_with = '', settled = 0 WHERE id IN {LISTED} RETURNING number""",
        json.dumps(ids),
    )
    store.db.execute(f"DELETE FROM results WHERE number IN {LISTED}", (json.dumps(numbers),))


def discard_unused_audio(store: Store) -> None:
    """Delete kept recordings that no response has any more."""
    if store.audio_folder.is_dir():
        # `add` moves a recording in and writes its row in one transaction, so none is caught halfway.
        with store.transaction():
            folder = store.audio_folder.name
            used = set(store.column("SELECT audio FROM responses WHERE audio LIKE ?", f"{folder}/%"))
            for path in store.audio_folder.iterdir():
                if f"{folder}/{path.name}" not in used and re.match(r"[0-9a-f]{64}", path.name):
                    path.unlink()
