"""Takes a kept upload into the run, and says what came of each part. Doing so twice does no harm."""

import os
import secrets
import shutil
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from speechplag import run
from speechplag.audio import load_audio
from speechplag.errors import InputError
from speechplag.io.bank_editing import merge_sources
from speechplag.io.banks import read_bank
from speechplag.io.responses import read_responses
from speechplag.records import Response, Status
from speechplag.review import uploads
from speechplag.review.upload_matching import Fate, in_place_of, place
from speechplag.review.upload_reading import UNPACKED, read_upload
from speechplag.run import Store, students, tasks
from speechplag.run.classes import bank_of, use_bank
from speechplag.run.steps.intake import discard_unused_audio, note_skipped
from speechplag.run.store import past_runs
from speechplag.run.store.intake import stored
from speechplag.run.summary import counted

_BANK_FORMATS = (
    "A source is a Word, PDF, text or web page, or a row of a table that has the columns “id” and “text”."
)


@dataclass(slots=True)
class Receipt:
    """What to tell the sender: what was taken, and then what was not."""

    taken: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def take_in(store: Store, folder: Path) -> Receipt:
    receipt, responses, item = Receipt(), [], ""
    if (folder / uploads.RESPONSES).is_dir():
        batch, receipt.remarks = read_upload(sorted((folder / uploads.RESPONSES).iterdir()), folder)
        responses = batch.responses
        note_skipped(store, batch)
    if (folder / uploads.PROMPT).exists():
        try:
            item, notes = tasks.item_asking(store, (folder / uploads.PROMPT).read_text("utf-8"))
        except InputError as error:
            notes = [f"The question was not kept: {error}"]
        receipt.remarks += notes
    if responses:
        _add(
            store, [replace(response, item=response.item or item) for response in responses], folder, receipt
        )
    if (folder / uploads.SOURCES).is_dir():
        try:
            _add_sources(store, folder / uploads.SOURCES, receipt)
        except InputError as error:
            receipt.remarks.insert(0, f"No source was added: {error}")
    came_alone = not any((folder / part).is_dir() for part in (uploads.RESPONSES, uploads.SOURCES))
    if item and (receipt.taken or came_alone):
        receipt.taken.append(f"The question is kept as “{item}”.")
    return receipt


def take_replacement(store: Store, folder: Path, id: str) -> None:
    """Put the upload's one file in a response's place. If it cannot be read, raises and changes nothing."""
    files = list((folder / uploads.RESPONSES).iterdir())
    new, *others = read_responses(files, unpack_to=folder / UNPACKED, within=folder).responses
    if others or new.error:
        raise InputError(new.error or f"{files[0].name} holds several responses. Choose a single recording.")
    if new.audio:
        load_audio(new.audio)
    [old], row = store.responses([id]), stored(store, id)
    bare = Response(id, audio=new.audio and _spare(new.audio, folder), transcript=new.transcript)
    origin = os.fsdecode(row["origin"]) if row else ""
    run.add(store, [in_place_of(old, bare)], keep_audio=True, replace=True, origin=origin)
    discard_unused_audio(store)


def _add_sources(store: Store, folder: Path, receipt: Receipt) -> None:
    sent, bank = read_bank(folder, skip_unreadable=True), bank_of(store)
    skipped = [f"Not added to the bank: {file}" for file in sent.skipped]
    if not sent.sources:
        receipt.remarks[:0] = [f"No source was added. {_BANK_FORMATS}", *skipped]
        return
    receipt.remarks[:0] = skipped
    added = len(merge_sources(bank, sent.sources))
    use_bank(store, bank)
    known = f" It had {len(sent.sources) - added:,} already." * (added < len(sent.sources))
    receipt.taken.append(f"Added {counted(added, 'source')} to the bank.{known}")


def _add(store: Store, responses: list[Response], folder: Path, receipt: Receipt) -> None:
    with past_runs.opened(store, list(filter(Store.exists, store.settings.against))) as past:
        placements = place(store, students.as_known(store, responses, past))
    wanted = [each.to_store(store) for each in placements if each.fate is not Fate.OUTDATED]
    spares = [
        replace(response, audio=response.audio and _spare(response.audio, folder)) for response in wanted
    ]
    intake = run.add(store, spares, keep_audio=True, replace=True)
    discard_unused_audio(store)
    fates = Counter(each.fate for each in placements)
    said = [f"Added {counted(intake.new, 'response')}."]
    for count, words in [
        (fates[Fate.MENDS], "Taking the place of what could not be read"),
        (fates[Fate.KNOWN], "Already in the run"),
        (fates[Fate.OUTDATED], "Left out because the run has a better copy"),
        (intake.erased, "Left out because the speaker was erased"),
    ]:
        said += [f"{words}: {counted(count, 'response')}."] if count else []
    receipt.taken.append(" ".join(said))
    new, kept = [each for each in placements if each.fate is Fate.NEW], set(intake.ids)
    if store.counts().get(Status.ERROR) and any(not each.sent.speaker for each in new):
        receipt.remarks.append(
            "A file that names no student is added as a new response. If it mends an unreadable one, "
            "remove it, and choose “Replace this recording” on that one's page."
        )
    for each in new:
        if each.id != each.sent.id and each.id in kept:
            receipt.remarks.append(f"The run already has another {each.sent.id}, so this one is {each.id}.")


def _spare(audio: Path, folder: Path) -> Path:
    """The run takes the file away, and another row or an attempt that is cut short needs it again."""
    spare = folder / f"{secrets.token_hex(8)}{audio.suffix}"
    try:
        spare.hardlink_to(audio)
    except OSError:  # Not every drive has links.
        shutil.copy(audio, spare)
    return spare
