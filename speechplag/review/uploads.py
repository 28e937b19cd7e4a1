"""Keeps what a browser sends, until the worker reads it into the run."""

import os
import re
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from speechplag.io.naming import numbered
from speechplag.io.private import make_private_folder
from speechplag.run import Store
from speechplag.run.uploads import uploads_folder

RESPONSES, SOURCES, PROMPT = "responses", "sources", "prompt.txt"
_LONGEST_NAME_BYTES = 200


class SentFile(NamedTuple):
    #: As the sender gives it, which `save` does not trust.
    name: str
    content: BinaryIO


def new_folder(store: Store) -> Path:
    folder = uploads_folder(store) / secrets.token_hex(8)
    make_private_folder(folder)
    return folder


def keep(store: Store, responses: Sequence[SentFile], sources: Sequence[SentFile], prompt: str) -> str:
    """Write an upload to disk, and return its folder's name."""
    folder = new_folder(store)
    try:
        for part, files in ((RESPONSES, responses), (SOURCES, sources)):
            for name, content in files:
                save(folder / part, name, content)
        if prompt:
            (folder / PROMPT).write_text(prompt, "utf-8")
    except OSError:
        shutil.rmtree(folder)
        raise
    return folder.name


def save(folder: Path, name: str, content: BinaryIO) -> Path:
    """Write a file directly in `folder`, whatever its name says, and over no other."""
    plain = Path(re.sub(r'[\x00-\x1f<>:"|?*]', "_", PureWindowsPath(name).name).strip(". ") or "file")
    stem = plain.stem.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
    make_private_folder(folder)
    paths = (folder / (each + plain.suffix[:10]) for each in numbered(stem))
    path = next(each for each in paths if not each.exists())
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())
    return path
