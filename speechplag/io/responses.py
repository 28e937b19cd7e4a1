"""Turns recordings, transcripts, folders, ZIPs and tables into one batch of responses."""

import atexit
import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.cache import temporary_folder
from speechplag.io.documents import READERS, UNREAD_DOCUMENT_SUFFIXES, document_text
from speechplag.io.files import File, Finder, Skipped, UnreadableError
from speechplag.io.frames import Frame, frame_table
from speechplag.io.naming import file_ids
from speechplag.io.platforms import Student, find_students
from speechplag.io.response_tables import LABELLED_COLUMNS, RESPONSE_COLUMNS, table_responses
from speechplag.io.tables import TABLE_SUFFIXES, UNREAD_TABLE_SUFFIXES, read_if_table
from speechplag.records import Response

_TABLES = TABLE_SUFFIXES | UNREAD_TABLE_SUFFIXES
_OTHER_ARCHIVES = frozenset({".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz"})
# FFmpeg reads hundreds of formats under any name, so it is the other files that are listed.
_NOT_RECORDINGS = re.compile(
    r"\.(jpe?g|png|gif|bmp|tiff?|webp|heic|svg|ico|ppt|odp|key|xml|ya?ml|toml|ini|cfg|log|css|js|py|sh|bat"
    r"|exe|dll|lnk|url|webloc|srt|vtt|textgrid|m3u8?|pls|cue|db|sqlite3?|lock|md5|sha256)"
)
_RECORDING_START = re.compile(
    rb"RIFF....WAVE|ID3[\2-\4]|OggS\0|fLaC[\0\x80]|\x1a\x45\xdf\xa3|\0...ftyp(?!hei|avi|mif)|\xff[\xfb\xf3]",
    re.DOTALL,
)
_TRANSCRIPT_BYTES = 2 * limits.MB


@dataclass(frozen=True, slots=True)
class ResponseBatch:
    responses: list[Response]
    #: Every file that is neither a response nor system files.
    skipped: list[Skipped]
    #: The ids that came from each table, ZIP or single file.
    inputs: dict[Path, list[str]] = field(default_factory=dict)


def read_responses(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Frame,
    *,
    unpack_to: Path | None = None,
    labelled: bool = False,
    exclude: Iterable[Path] = (),
    within: Path | None = None,
) -> ResponseBatch:
    """Read every input. One that cannot be read becomes a response with an `error`.

    Recordings in ZIPs are copied to `unpack_to`, one file for each id, or else to a folder that lasts
    as long as the process. `labelled` demands tables with a label in every row. Files and folders in
    `exclude` are not looked at inside a folder. With `within`, a table can name recordings only there.
    Raises `InputError` for a missing path, an ambiguous table, a limit, or no responses at all.
    """
    columns = LABELLED_COLUMNS if labelled else RESPONSE_COLUMNS
    if isinstance(paths, Frame):
        rows = table_responses(frame_table(paths, columns, "responses"), labelled=labelled, within=within)
        return ResponseBatch(rows, [])
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    responses: dict[str, Response] = {}
    files: list[File] = []
    inputs: dict[Path, list[str]] = {}
    with Finder([*exclude, *([unpack_to] if unpack_to else [])], unpack_to) as finder:
        for path in {os.path.realpath(path): path for path in given}.values():
            if not os.path.lexists(path):
                raise InputError(f"{path} does not exist")
            if table := read_if_table(path, columns):
                rows = table_responses(table, labelled=labelled, within=within)
                inputs[path.absolute()] = [row.id for row in rows]
                for row in rows:
                    if responses.setdefault(row.id, row) is not row:
                        raise InputError(f"{path} has a duplicate id: {row.id!r} is also in an earlier table")
            elif labelled:
                raise InputError(f"{path} has no labels; give a table with a 'label' column")
            else:
                files += finder.find(path)
        files, students = _responses_among(list(_once_each(files)), finder)
        only = files[0] if len(given) == len(files) == 1 else None
        if only and only.error and only.path == only.root and not only.member:
            raise InputError(only.error)
        if unpack_to is None and any(file.member for file in files):
            until_exit = ExitStack()
            unpack_to = until_exit.enter_context(temporary_folder())
            atexit.register(until_exit.close)
        for index, (file, id) in enumerate(zip(files, file_ids(files, responses), strict=True)):
            response = _read_file(file, id, finder, unpack_to)
            if student := students.get(index):
                response = replace(response, speaker=student.speaker, extra=_details(student))
            responses[id] = response
            inputs.setdefault(file.root if file.root.is_file() else file.path, []).append(id)
    if not responses:
        passed = f" (passed over {finder.skipped[0]})" if finder.skipped else ""
        raise InputError(f"no recordings or transcripts in {', '.join(map(str, given[:3]))}{passed}")
    return ResponseBatch(list(responses.values()), finder.skipped, inputs)


def _responses_among(files: list[File], finder: Finder) -> tuple[list[File], dict[int, Student]]:
    """The files that are responses, and their students by position. A skipped file keeps its student too."""
    everyone = find_students(files)
    kept: list[File] = []
    students: dict[int, Student] = {}
    for index, file in enumerate(files):
        student = everyone.get(index)
        if not (reason := _why_no_response(file, finder)):
            students |= {len(kept): student} if student else {}
            kept.append(file)
        elif student:
            finder.skipped.append(Skipped(file.name, reason, student.speaker, _details(student)))
        else:
            finder.skip(file.name, reason)
    return kept, students


def _details(student: Student) -> dict[str, str]:
    return {"student_name": student.name, "student_id": student.number}


def _once_each(files: list[File]) -> Iterable[File]:
    """A file may be named by itself as well as through its folder."""
    first: dict[tuple[Path, int], File] = {}
    for file in files:
        first.setdefault((file.path, file.member.header_offset if file.member else -1), file)
    return first.values()


def _why_no_response(file: File, finder: Finder) -> str:
    suffix = file.suffix
    if suffix in _TABLES:
        reason = "a table is read only when it is named as an input itself"
    elif suffix in _OTHER_ARCHIVES:
        reason = "only ZIP archives are opened; unpack it first"
    elif suffix in READERS or suffix in UNREAD_DOCUMENT_SUFFIXES or _NOT_RECORDINGS.fullmatch(suffix):
        reason = "not a recording or a .txt transcript"
    else:
        return ""
    return "" if suffix == ".txt" or _starts_as_recording(file, finder) else reason


def _starts_as_recording(file: File, finder: Finder) -> bool:
    with suppress(UnreadableError), finder.open(file) as stream:
        return bool(_RECORDING_START.match(stream.read(16)))
    return False


def _read_file(file: File, id: str, finder: Finder, unpack_to: Path | None) -> Response:
    if file.error:
        return Response(id, error=file.error)
    if file.suffix == ".txt" and not _starts_as_recording(file, finder):
        try:
            text = document_text(finder.read(file, _TRANSCRIPT_BYTES), ".txt", file.name)
            limits.check_words(text, limits.RESPONSE_WORDS, file.name)
        except InputError as error:
            return Response(id, error=str(error))
        return Response(id, transcript=text)
    if file.member is None or unpack_to is None:
        return Response(id, audio=file.path)
    readable = re.sub(r"[^A-Za-z0-9]+", "_", file.stem.rpartition("/")[2])[-40:]
    copy = unpack_to.absolute() / f"{readable}-{hashlib.sha256(id.encode()).hexdigest()[:16]}{file.suffix}"
    try:
        return Response(id, audio=finder.extract(file, copy))
    except UnreadableError as error:
        return Response(id, error=str(error))
