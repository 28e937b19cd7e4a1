"""Turns the store's rows into records, and records into what the rows hold."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from speechplag.listening.encoding import heard_from_json
from speechplag.records import (
    Member,
    Passage,
    Response,
    Result,
    Source,
    Span,
    Status,
    Style,
    WordMatch,
    WrittenSentence,
)

#: The status of a response that is in the store and not yet scored.
PENDING = "pending"
#: The verdict on a response that could be assessed, in a run that has no bank.
NO_BANK = "no bank"

#: SQL for who gave a response, as it was typed. The column `person` is its `id_key`.
TYPED_NAME = "iif(speaker = '', id, speaker)"

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PASSAGE_FIELDS = [field.name for field in fields(Passage)]


@dataclass(frozen=True, slots=True)
class Entry:
    """All that a run knows of one response."""

    response: Response
    #: None until scored. Its status and reason include what the cohort showed.
    result: Result | None
    cluster: str
    review: bool
    duplicate_of: str
    #: When it joined the run, in ISO 8601.
    added: str


def path_cell(path: str) -> str | bytes:
    """A file name from an old system may not be UTF-8, as SQLite's text must. `os.fsdecode` undoes this."""
    return os.fsencode(path) if _UNSTORABLE.search(path) else path


def storable(response: Response) -> Response:
    """The response without NULs and halves of emoji, which JSON can carry and SQLite cannot."""

    def clean(text: str) -> str:
        return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)

    names = ("id", "transcript", "speaker", "form", "item", "group", "error")
    texts = {name: text for name in names if (text := getattr(response, name))}
    if not _UNSTORABLE.search("".join([*texts.values(), *response.extra, *response.extra.values()])):
        return response
    cleaned: dict[str, Any] = {name: clean(text) for name, text in texts.items()}
    return replace(response, **cleaned, extra={clean(k): clean(v) for k, v in response.extra.items()})


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def response_digest(response: Response) -> str:
    return digest(response.text, response.speaker, response.item)


def source_digest(source: Source) -> str:
    return digest(*source.text.split())


def passages_to_json(passages: Iterable[Passage]) -> str:
    listed = [{name: getattr(passage, name) for name in _PASSAGE_FIELDS} for passage in passages]
    return to_json(listed)


def to_json(value: object) -> str:
    # NumPy's numbers become Python's.
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=lambda number: number.item())


def passages_from_json(text: str) -> tuple[Passage, ...]:
    return tuple(
        Passage(**p | {"matches": tuple(map(WordMatch._make, p["matches"]))}) for p in json.loads(text)
    )


def style_to_json(style: Style | None) -> str | None:
    return to_json(asdict(style)) if style else None


def _style_from_json(text: str | None) -> Style | None:
    if text is None:
        return None
    style = json.loads(text)
    sentences = tuple(WrittenSentence(**sentence) for sentence in style["sentences"])
    return Style(style["score"], sentences, tuple(style["reasons"]))


def response_from_row(row: sqlite3.Row, run: Path) -> Response:
    """Takes a row of `responses` joined with `texts`."""
    return Response(
        id=row["id"],
        audio=run / os.fsdecode(row["audio"]) if row["audio"] else None,
        transcript=row["text"] if row["ready"] else None,
        speaker=row["speaker"],
        form=row["form"],
        item=row["item"],
        group=row["group"],
        label=row["label"],
        extra=json.loads(row["extra"]),
        heard=heard_from_json(row["heard"]) if row["heard"] else None,
        error=row["error"],
    )


def entry_from_row(row: sqlite3.Row, run: Path) -> Entry:
    """Takes a row of `responses` joined with `texts` and `results`."""
    result = None
    if row["status"] != PENDING:
        result = Result(
            id=row["id"],
            status=Status(row["status"]),
            score=row["score"],
            source=row["source"],
            reason=row["reason"],
            transcript=row["text"],
            passages=passages_from_json(row["passages"]),
            coverage=row["coverage"],
            features=json.loads(row["features"]),
            path=tuple(json.loads(row["path"])),
            signature=row["signature"],
            assessable=bool(row["assessable"]),
            style=_style_from_json(row["style"]),
            task_words=tuple(map(Span._make, json.loads(row["task_words"]))),
            other_voices=tuple(map(Span._make, json.loads(row["other_voices"]))),
        )
    response = response_from_row(row, run)
    return Entry(response, result, row["cluster"], bool(row["review"]), row["duplicate_of"], row["added"])


def member_from_row(row: sqlite3.Row) -> Member:
    shared, common = passages_from_json(row["shared"]), passages_from_json(row["common"])
    return Member(row["response_id"], shared, common, row["bits"])
