"""Lists the files in folders and ZIPs, and reads them.

A name from an archive is never used as a place on disk, so no archive can write outside its folder.
"""

import os
import re
import shutil
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import IO

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.cache import temporary_folder
from speechplag.io.private import is_scratch, make_private_folder, scratch_folder

_SYSTEM_FILES = re.compile(
    r"__MACOSX|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|Icon\r|~\$.*|\.~lock\..*|.*:Zone\.Identifier"
    r"|\.git|\.Trashes|\.Spotlight-V100|\.fseventsd|\$RECYCLE\.BIN|System Volume Information|\.removed",
    re.IGNORECASE,
)
# A run keeps copies of recordings, which would come back as responses of their own.
_RUN_STORE = "run.sqlite"
_SUFFIX = re.compile(r"(?<=[^/])\.[A-Za-z0-9]{1,8}\Z")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class UnreadableError(InputError):
    """One file cannot be read, which says nothing about the others."""


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that was passed over."""

    name: str
    reason: str
    #: As in a `Response`, where the path names a student.
    speaker: str = ""
    extra: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return f"{self.name}: {self.reason}"


@dataclass(frozen=True, slots=True)
class File:
    #: The path inside the input, with forward slashes.
    name: str
    #: The folder or ZIP that was given, or the folder of a file that was given by itself.
    root: Path
    #: The file on disk, or the archive that holds it.
    path: Path
    member: zipfile.ZipInfo | None = None
    #: Why it cannot be read, where that is known already.
    error: str = ""

    @property
    def stem(self) -> str:
        """The name without its extension."""
        return _SUFFIX.sub("", self.name)

    @property
    def suffix(self) -> str:
        return self.name[len(self.stem) :].lower()


def plain_name(name: str) -> str:
    """A file name as it would be typed: macOS stores accents apart from their letters."""
    return name if name.isascii() else unicodedata.normalize("NFC", name.encode(errors="replace").decode())


class Finder(ExitStack):
    """Finds the files of one call's inputs. They can be read until it is closed.

    ZIPs inside ZIPs are copied to a temporary folder, which is in `scratch` if that is given.
    """

    def __init__(self, exclude: Iterable[Path] = (), scratch: Path | None = None) -> None:
        super().__init__()
        self._scratch = scratch
        self.skipped: list[Skipped] = []
        self._seen = {os.path.realpath(path) for path in exclude}
        # Only the last archive stays open, because a class's download can hold hundreds.
        self._open_zip = lru_cache(maxsize=1)(zipfile.ZipFile)
        self._unpacked = self._packed = self._members = 0
        self.callback(self._open_zip.cache_clear)

    def find(self, path: Path) -> list[File]:
        """The file at `path`, or all in that folder or ZIP. Raises `LimitError` for too large a ZIP."""
        path = Path(os.path.normpath(path.absolute()))
        if path.is_dir():
            return list(self._in_folder(path, "", path))
        file = File(plain_name(path.name), path.parent, path)
        if file.suffix == ".zip":
            return list(self._in_archive(replace(file, root=path), "", 1))
        return [file]

    def skip(self, name: str, reason: str) -> None:
        self.skipped.append(Skipped(name, reason))

    @contextmanager
    def open(self, file: File) -> Iterator[IO[bytes]]:
        if file.error:
            raise UnreadableError(file.error)
        try:
            stream = self._open_zip(file.path).open(file.member) if file.member else file.path.open("rb")
        except (OSError, *_ZIP_ERRORS) as error:
            raise UnreadableError(f"{file.name} cannot be read: {_cause(error)}") from error
        with stream:
            try:
                yield stream
            except _ZIP_ERRORS as error:
                raise UnreadableError(f"{file.name} is damaged inside its ZIP; download it again") from error

    def read(self, file: File, limit: int) -> bytes:
        with self.open(file) as stream:
            size = file.member.file_size if file.member else os.fstat(stream.fileno()).st_size
            limits.check_size(size, limit, file.name)
            return stream.read()

    def extract(self, file: File, copy: Path) -> Path:
        """Copy a file out of its ZIP and return `copy`. Raises `UnreadableError` if it is damaged."""
        try:
            make_private_folder(copy.parent)
            copy.touch(mode=0o600)
            with self.open(file) as stream, copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
        except OSError as error:
            raise InputError(f"{file.name} cannot be unpacked to {copy.parent}: {error.strerror}") from error
        return copy

    def _in_folder(self, folder: Path, prefix: str, root: Path) -> Iterator[File]:
        self._seen.add(os.path.realpath(folder))
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
        except OSError as error:
            name = prefix.rstrip("/") or plain_name(folder.name)
            yield File(name, root, folder, error=f"the folder {name} cannot be read: {error.strerror}")
            return
        real_folder = os.path.realpath(folder) + os.sep
        for entry in entries:
            file = File(prefix + plain_name(entry.name), root, folder / entry.name)
            real = os.path.realpath(entry) if entry.is_symlink() else real_folder + entry.name
            if real in self._seen or self._is_ignored(file.name, [entry.name]):
                continue
            if entry.is_symlink() and not file.path.exists():
                yield replace(file, error=f"{file.name} is a link to a file that does not exist")
            elif entry.is_dir() and os.path.lexists(file.path / _RUN_STORE):
                self.skip(file.name, "an earlier run")
            elif entry.is_dir():
                yield from self._in_folder(file.path, file.name + "/", root)
            elif not entry.is_file():
                self.skip(file.name, "not an ordinary file")
            elif file.suffix == ".zip":
                yield from self._in_archive(file, file.stem + "/", 1)
            else:
                yield file

    def _is_ignored(self, name: str, parts: list[str]) -> bool:
        if any(_SYSTEM_FILES.fullmatch(part) or is_scratch(part) for part in parts):
            return True
        hidden = any(part.startswith(".") for part in parts)
        if hidden:
            self.skip(name, "its path leads out of the ZIP" if ".." in parts else "hidden")
        return hidden

    def _in_archive(self, archive: File, prefix: str, depth: int) -> Iterator[File]:
        try:
            path, members = self._list_archive(archive, depth)
        except UnreadableError as error:
            yield replace(archive, error=str(error))
            return
        for member in sorted(members, key=lambda member: member.filename):
            parts = [part for part in re.split(r"[/\\]", _member_name(member)) if part not in ("", ".")]
            name = prefix + "/".join(parts)
            if not parts or member.filename.endswith(("/", "\\")) or self._is_ignored(name, parts):
                continue
            file = File(name, archive.root, path, member, _member_error(member, name))
            if stat.S_ISLNK(member.external_attr >> 16):
                self.skip(name, "a link")
            elif file.suffix == ".zip":
                yield from self._in_archive(file, file.stem + "/", depth + 1)
            else:
                yield file

    def _list_archive(self, archive: File, depth: int) -> tuple[Path, list[zipfile.ZipInfo]]:
        if depth > limits.ARCHIVE_DEPTH:
            raise UnreadableError(f"{archive.name}: ZIPs are nested past the limit of {limits.ARCHIVE_DEPTH}")
        path = archive.path
        if archive.member:
            folder = self.enter_context(
                scratch_folder(self._scratch) if self._scratch else temporary_folder()
            )
            self.callback(self._open_zip.cache_clear)  # Windows cannot remove a file that is open.
            path = self.extract(archive, folder / "inner.zip")
        try:
            members = self._open_zip(path).infolist()
        except (OSError, *_ZIP_ERRORS) as error:
            raise UnreadableError(f"{archive.name} cannot be read as a ZIP: {_cause(error)}") from error
        # zipfile stops at a member's stated size, so these sums hold whatever the contents are.
        self._members += len(members)
        self._unpacked += sum(member.file_size for member in members)
        self._packed += 0 if archive.member else path.stat().st_size
        limits.check_count(self._members, limits.ARCHIVE_FILES, "files", archive.name)
        limits.check_size(self._unpacked, limits.UNPACKED_BYTES, f"{archive.name}, unpacked,")
        if self._unpacked > max(limits.ANY_RATIO_BYTES, limits.ARCHIVE_RATIO * self._packed):
            raise limits.LimitError(
                f"{archive.name} unpacks to {self._unpacked // limits.MB:,} MB, "
                f"over the limit of {limits.ARCHIVE_RATIO} times its own size"
            )
        return path, members


def _cause(error: BaseException) -> str:
    return getattr(error, "strerror", None) or "it is damaged or incomplete"


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:
        # macOS writes UTF-8 names without the flag that says so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return plain_name(name)


def _member_error(member: zipfile.ZipInfo, name: str) -> str:
    if member.flag_bits & 1:
        return f"{name} has a password; unpack the ZIP first"
    # zipfile puts no bound on the memory that the other methods take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return f"{name} is compressed by an unusual method; unpack the ZIP first"
    if member.file_size > limits.MEMBER_BYTES:
        return f"{name} is over the limit of {limits.MEMBER_BYTES // limits.MB:,} MB for a file in a ZIP"
    return ""
