"""Keeps what a browser sends, and later reads it into the run."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from speechplag import run
from speechplag.identity import id_key
from speechplag.io.bank_editing import merge_sources
from speechplag.io.banks import read_bank, read_items
from speechplag.io.responses import ResponseBatch, read_responses
from speechplag.io.tables import TABLE_SUFFIXES
from speechplag.io.writing import write_table
from speechplag.records import Item, Response, Status
from speechplag.review.jobs import uploads_folder
from speechplag.run import Store
from speechplag.run.cluster_sources import OWN_BANK
from speechplag.run.steps.intake import change_of
from speechplag.run.store.intake import Change, stored
from speechplag.run.summary import counted

_RESPONSES, _SOURCES, _PROMPT = "responses", "sources", "prompt.txt"
_LONGEST_NAME_BYTES = 200


class SentFile(NamedTuple):
    #: As the sender gives it, which `save` does not trust.
    name: str
    content: BinaryIO


def new_folder(store: Store) -> Path:
    folder = uploads_folder(store) / secrets.token_hex(8)
    folder.mkdir(mode=0o700, parents=True)
    return folder


def keep(store: Store, responses: Sequence[SentFile], sources: Sequence[SentFile], prompt: str) -> str:
    """Write an upload to disk, and return its folder's name."""
    folder = new_folder(store)
    try:
        for part, files in ((_RESPONSES, responses), (_SOURCES, sources)):
            for name, content in files:
                save(folder / part, name, content)
        if prompt:
            (folder / _PROMPT).write_text(prompt, "utf-8")
    except OSError:
        shutil.rmtree(folder)
        raise
    return folder.name


def save(folder: Path, name: str, content: BinaryIO) -> Path:
    """Write a file directly in `folder`, whatever its name says, and over no other."""
    plain = Path(re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ") or "file")
    stem = plain.stem.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    folder.mkdir(exist_ok=True)
    paths = (folder / (each + plain.suffix[:10]) for each in numbered(stem))
    path = next(each for each in paths if not each.exists())
    with path.open("xb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    return path


def take_in(store: Store, folder: Path) -> list[str]:
    """Add an upload to the run, and return what to tell its sender. Doing it twice does no harm."""
    batch, bank = ResponseBatch([], []), None
    if (folder / _RESPONSES).is_dir():
        batch = _read(sorted((folder / _RESPONSES).iterdir()), folder)
    if (folder / _SOURCES).is_dir():
        bank = read_bank(folder / _SOURCES)
    notes = [f"Skipped {file}" for file in (*batch.skipped, *(bank.skipped if bank else ()))]
    if bank and bank.sources:
        target = store.settings.sources or store.folder / OWN_BANK
        merge_sources(target, bank.sources)
        store.settings = replace(store.settings, sources=target)
    item = _item_for(store, (folder / _PROMPT).read_text("utf-8")) if (folder / _PROMPT).exists() else ""
    responses = [replace(response, item=response.item or item) for response in batch.responses]
    return notes + _add(store, responses, folder)


def _read(files: list[Path], folder: Path) -> ResponseBatch:
    """A recording that a table names is there for that row, and is not read a second time."""
    tables = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    named = {row.audio for row in read_responses(tables, within=folder).responses} if tables else set()
    others = [file for file in files if file not in named]
    return read_responses(others, unpack_to=folder / "unpacked", within=folder)


def _add(store: Store, responses: list[Response], folder: Path) -> list[str]:
    taken = {response.id for response in responses}
    wanted, renamed, known = [], [], 0
    for response in responses:
        # A second "answer1.mp3" must not push the first out, with its decisions.
        for id in numbered(response.id):
            old = stored(store, id)
            is_theirs = old is not None and id_key(old["speaker"]) == id_key(response.speaker)
            is_vacant = old is None or (is_theirs and old["status"] == Status.ERROR)
            is_free = is_vacant and (id == response.id or id not in taken)
            if is_free or (old and is_theirs and change_of(store, response, old) < Change.TRANSCRIPT):
                break
        taken.add(id)
        known += not is_free
        if is_free and id != response.id:
            renamed.append(f"The run already has another {response.id}, so this one is {id}.")
        if is_free or response.item:
            wanted.append(replace(response, id=id, audio=response.audio and _spare(response.audio, folder)))
    intake = run.add(store, wanted, keep_audio=True, replace=True)
    notes = [f"Already in the run: {counted(known, 'response')}."] if known else []
    if intake.erased:
        notes.append(f"Left out because the speaker was erased: {counted(intake.erased, 'response')}.")
    return notes + renamed


def _spare(audio: Path, folder: Path) -> Path:
    """The run takes the file away, and an attempt that is cut short needs it again."""
    if audio.parent == folder / "unpacked":
        return audio
    with audio.open("rb") as content:
        return save(folder / "spare", secrets.token_hex(8) + audio.suffix, content)


def _item_for(store: Store, prompt: str) -> str:
    items = read_items(store.settings.items) if store.settings.items else {}
    words = {id_key(name): each.text.split() for name, each in items.items()}
    names = (f"Task {number}" for number in count(1))
    item = next(name for name in names if words.get(id_key(name)) in (None, prompt.split()))
    table = store.folder / "uploaded_items.csv"
    if id_key(item) not in words:
        items[item] = Item(prompt)
    write_table(table, ("item", "text", "kind"), [(name, *each) for name, each in items.items()])
    store.settings = replace(store.settings, items=table)
    return item


def numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name} ({number})" for number in count(2))
