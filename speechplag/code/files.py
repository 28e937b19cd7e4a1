"""Reads the Java and C files of a folder or ZIP."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from speechplag.errors import InputError
from speechplag.io import limits
from speechplag.io.decoding import decode
from speechplag.io.files import Finder, Skipped

LANGUAGES = {".java": "java", ".c": "c", ".h": "c"}
FILE_BYTES = 2 * limits.MB
TOTAL_BYTES = 200 * limits.MB
MOST_FILES = 20_000


@dataclass(frozen=True, slots=True)
class CodeFile:
    #: The path inside the input, with forward slashes. Its ending gives the language.
    id: str
    text: str = field(repr=False)

    def __post_init__(self) -> None:
        if PurePosixPath(self.id).suffix.lower() not in LANGUAGES:
            raise InputError(f"{self.id} is neither Java nor C: its name must end in {', '.join(LANGUAGES)}")
        # Line endings change whenever a file moves between systems, so they are evidence of nothing.
        object.__setattr__(self, "text", self.text.replace("\r\n", "\n").replace("\r", "\n"))

    @property
    def language(self) -> str:
        return LANGUAGES[PurePosixPath(self.id).suffix.lower()]


@dataclass(frozen=True, slots=True)
class CodeFolder:
    files: list[CodeFile]
    #: Files that are hidden or not Java or C.
    skipped: list[Skipped] = field(default_factory=list)
    #: Files that should have been read. Each reason names its file.
    unreadable: list[Skipped] = field(default_factory=list)

    def java(self) -> CodeFolder:
        """The same folder with its C files passed over."""
        files = [file for file in self.files if file.language == "java"]
        if not files:
            raise InputError("authorship is for Java, and there is no .java file")
        others = [Skipped(file.id, "not Java") for file in self.files if file.language != "java"]
        return CodeFolder(files, self.skipped + others, self.unreadable)


#: A folder, a ZIP or one file; or files that are already read.
Code = str | os.PathLike[str] | CodeFolder | Sequence[CodeFile]


def read_code(code: Code, *, starter: Code | None = None) -> CodeFolder:
    """Read Java and C files.

    Args:
        code: A folder, a ZIP or one file; or files that are already read.
        starter: If this is a path inside the folder, what lies there is left out.

    Returns:
        The `files`, with those that were `skipped` or `unreadable`.

    Raises:
        InputError: No file can be read, two have one id, or there are too many or they are too large.
    """
    if isinstance(code, str | os.PathLike):
        code = _read_path(Path(code), [Path(starter)] if isinstance(starter, str | os.PathLike) else [])
    folder = code if isinstance(code, CodeFolder) else CodeFolder(list(code))
    limits.check_count(len(folder.files), MOST_FILES, "source files", "the input")
    for name, times in Counter(file.id for file in folder.files).most_common(1):
        if times > 1:
            raise InputError(f"two files are both named {name}; remove or rename one")
    return folder


def read_together(paths: Sequence[Path], *, starter: Code | None = None) -> CodeFolder:
    """Read files, folders and ZIPs as one. Of several, each file's id begins with the path it came from."""
    if len(paths) == 1:
        return read_code(paths[0], starter=starter)
    whole = CodeFolder([])
    for path in paths:
        part = read_code(path, starter=starter)
        home = path.parent if path.is_file() and path.suffix.lower() in LANGUAGES else path
        whole.files.extend(CodeFile((home / file.id).as_posix(), file.text) for file in part.files)
        whole.skipped.extend(part.skipped)
        whole.unreadable.extend(part.unreadable)
        limits.check_size(sum(len(file.text) for file in whole.files), TOTAL_BYTES, "the code")
    return read_code(whole)


def _wrapper(path: Path, names: Sequence[str]) -> str:
    """Zipping the folder `class` puts `class/` before every name. Without it, the ZIP reads as the folder."""
    prefix = f"{path.stem}/"
    return prefix if path.is_file() and all(name.startswith(prefix) for name in names) else ""


def _read_path(path: Path, exclude: Iterable[Path]) -> CodeFolder:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    with Finder(exclude) as finder:
        found = finder.find(path)
        limits.check_count(sum(file.suffix in LANGUAGES for file in found), MOST_FILES, "source files", path)
        folder, total = CodeFolder([], finder.skipped), 0
        wrapper = _wrapper(path, [file.name for file in found if file.suffix in LANGUAGES])
        for file in found:
            # A folder or ZIP that cannot be opened may well hold code.
            if file.suffix not in LANGUAGES and not file.error:
                finder.skip(file.name, "not Java or C")
                continue
            try:
                data = finder.read(file, FILE_BYTES)
                folder.files.append(CodeFile(file.name.removeprefix(wrapper), decode(data, file.name)[0]))
                total += len(data)
            except InputError as error:
                folder.unreadable.append(Skipped(file.name, str(error)))
            limits.check_size(total, TOTAL_BYTES, f"the code in {path}")
    if not folder.files:
        cause = f" ({folder.unreadable[0].reason})" if folder.unreadable else ""
        raise InputError(f"{path} has no readable .java, .c or .h file{cause}")
    return folder
