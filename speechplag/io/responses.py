"""Turns recordings, transcripts, folders, ZIPs and tables into one batch of responses."""

import atexit
import hashlib
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from zipfile import ZipInfo

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.columns import HeaderError
from speechplag.io.documents import READERS, UNREAD_DOCUMENT_SUFFIXES, document_text
from speechplag.io.files import File, Finder, Skipped, UnreadableError
from speechplag.io.naming import file_ids
from speechplag.io.platforms import find_students
from speechplag.io.response_tables import table_responses
from speechplag.io.tables import TABLE_SUFFIXES, UNREAD_TABLE_SUFFIXES, is_text_table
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
    #: Every file that is neither a response nor system litter.
    skipped: list[Skipped]


def read_responses(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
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
    """
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    responses: dict[str, Response] = {}
    files: list[File] = []
    with Finder([*exclude, *([unpack_to] if unpack_to else [])]) as finder:
        for path in {os.path.realpath(path): path for path in given}.values():
            if not os.path.lexists(path):
                raise InputError(f"{path} does not exist")
            rows = _as_table(path, labelled, within)
            if rows is not None:
                _add_rows(responses, rows, path)
            elif labelled:
                raise InputError(f"{path} has no labels; give a table with a 'label' column")
            else:
                files += finder.find(path)
        files = [file for file in _once_each(files) if _is_response(file, finder)]
        if (
            len(given) == len(files) == 1
            and files[0].error
            and files[0].path == files[0].root
            and not files[0].member
        ):
            raise InputError(files[0].error)
        for file, id, student in zip(files, file_ids(files, responses), find_students(files), strict=True):
            response = _read_file(file, id, finder, unpack_to)
            if student:
                extra = {"student_name": student.name, "student_id": student.number}
                response = replace(response, speaker=student.speaker, extra=extra)
            responses[id] = response
    if not responses:
        passed = f" (passed over {finder.skipped[0]})" if finder.skipped else ""
        raise InputError(f"no recordings or transcripts in {', '.join(map(str, given[:3]))}{passed}")
    return ResponseBatch(list(responses.values()), finder.skipped)


def _as_table(path: Path, labelled: bool, within: Path | None) -> list[Response] | None:
    if path.is_dir():
        return None
    if path.suffix.lower() in _TABLES:
        return table_responses(path, labelled=labelled, within=within)
    if is_text_table(path):
        with suppress(HeaderError):
            return table_responses(path, labelled=labelled, within=within)
    return None


def _add_rows(responses: dict[str, Response], rows: list[Response], path: Path) -> None:
    for row in rows:
        if responses.setdefault(row.id, row) is not row:
            raise InputError(f"{path} has a duplicate id: {row.id!r} is also in an earlier table")


def _once_each(files: list[File]) -> Iterable[File]:
    """A file may be named by itself as well as through its folder."""
    first: dict[tuple[Path, int], File] = {}
    for file in files:
        first.setdefault((file.path, file.member.header_offset if file.member else -1), file)
    return first.values()


def _is_response(file: File, finder: Finder) -> bool:
    suffix = file.suffix
    if suffix in _TABLES:
        reason = "a table is read only when it is named as an input itself"
    elif suffix in _OTHER_ARCHIVES:
        reason = "only ZIP archives are opened; unpack it first"
    elif suffix in READERS or suffix in UNREAD_DOCUMENT_SUFFIXES or _NOT_RECORDINGS.fullmatch(suffix):
        reason = "not a recording or a .txt transcript"
    else:
        return True
    if suffix == ".txt" or _starts_as_recording(file, finder):
        return True
    finder.skip(file.name, reason)
    return False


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
    if file.member is None:
        return Response(id, audio=file.path)
    try:
        return Response(id, audio=_unpacked(file, file.member, id, finder, unpack_to or _passing_folder()))
    except UnreadableError as error:
        return Response(id, error=str(error))


def _unpacked(file: File, member: ZipInfo, id: str, finder: Finder, folder: Path) -> Path:
    """Copy a recording out of its ZIP. A later upload with the same id takes the place of the copy."""
    readable = re.sub(r"[^A-Za-z0-9]+", "_", file.stem.rpartition("/")[2])[-40:]
    copy = folder.absolute() / f"{readable}-{hashlib.sha256(id.encode()).hexdigest()[:16]}{file.suffix}"
    partial = copy.with_name(copy.name + ".partial")
    try:
        if not (copy.exists() and copy.stat().st_size == member.file_size and _crc(copy) == member.CRC):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with finder.open(file) as stream, partial.open("wb") as out:
                shutil.copyfileobj(stream, out)
            partial.replace(copy)
    except OSError as error:
        raise InputError(f"{file.name} cannot be unpacked into {folder}: {error.strerror}") from error
    finally:
        with suppress(OSError):
            partial.unlink()
    return copy


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(limits.MB):
            crc = zlib.crc32(block, crc)
    return crc


@cache
def _passing_root() -> str:
    root = tempfile.mkdtemp(prefix="speechplag-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _passing_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_passing_root()))
