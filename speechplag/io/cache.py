"""Where converted models, transcripts and indexes are kept, and how they get there and back whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import platformdirs
import xxhash

from speechplag.io.private import flush_to_disk, make_private_folder, scratch_folder

#: In each built folder. Its time is that of the folder's last use.
CHECKSUMS = "checksums.json"
_PARTIAL, _LOCK = ".partial", ".lock"


def cache_root() -> Path:
    """The cache's folder, which need not exist yet."""
    return Path(os.environ.get("SPEECHPLAG_CACHE") or platformdirs.user_cache_dir("speechplag"))


def cache_folder(*parts: str) -> Path:
    """A folder inside the cache, readable by its owner alone because transcripts are personal."""
    folder = cache_root().joinpath(*parts)
    make_private_folder(folder)
    return folder


def temporary_folder() -> AbstractContextManager[Path]:
    """For candidates' files that belong to no run. Unlike the system's, it is cleared after a kill."""
    return scratch_folder(cache_folder("scratch"))


def load_built[Loaded](
    folder: Path, build: Callable[[Path], object], load: Callable[[Path], Loaded]
) -> Loaded:
    """Return `load(folder)`, first having `build` fill the folder if it is absent or any byte has changed.

    The folder appears only when complete, so an interrupted build is simply done again.
    """
    if is_whole(folder):
        with suppress(OSError):  # A cache may be read-only.
            os.utime(folder / CHECKSUMS)
        with suppress(FileNotFoundError):  # Another process may have removed it just now.
            return load(folder)
    with _locked(folder):
        if not is_whole(folder):
            _remove(folder)
            _build(folder, build)
        return load(folder)


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """As `load_built`, for a folder that is not removed while speechplag runs. Returns `folder`."""
    return load_built(folder, build, Path)


def built_folders(part: str) -> list[Path]:
    """The folders in one part of the cache, with those whose build has begun."""
    found = (path for path in (cache_root() / part).glob("*") if path.is_dir())
    return sorted({path.with_name(path.name.removesuffix(_PARTIAL)) for path in found})


def remove_built(folder: Path, *, wait: bool = True) -> None:
    """Remove a folder once no one is building it. Without `wait`, raises `TimeoutError` if someone is."""
    with _locked(folder, timeout=-1 if wait else 0):
        _remove(folder)


def remove_bank_indexes() -> None:
    """Remove every bank's indexes. A process that is building or using one is not disturbed."""
    for folder in built_folders("banks"):
        remove_built(folder)


def seal(folder: Path) -> None:
    """Record what a finished folder holds, and put it all on disk."""
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    (folder / CHECKSUMS).write_text(json.dumps(checksums))
    for path in (*files, folder / CHECKSUMS, folder):
        flush_to_disk(path)


def _locked(folder: Path, timeout: float = -1) -> AbstractContextManager[object]:
    from filelock import FileLock

    return FileLock(folder.with_name(folder.name + _LOCK), timeout=timeout)


def _build(folder: Path, build: Callable[[Path], object]) -> None:
    partial = folder.with_name(folder.name + _PARTIAL)
    partial.mkdir(mode=0o700)
    try:
        build(partial)
        seal(partial)
        partial.rename(folder)
        flush_to_disk(folder.parent)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _remove(folder: Path) -> None:
    for path in (folder, folder.with_name(folder.name + _PARTIAL)):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def is_whole(folder: Path) -> bool:
    """Every byte is read: a power cut can zero a file, and leave its size and its times as they were."""
    try:
        checksums = json.loads((folder / CHECKSUMS).read_bytes())
        return bool(checksums) and all(_checksum(folder / name) == kept for name, kept in checksums.items())
    except OSError, ValueError, AttributeError:
        return False


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()  # type: ignore[arg-type]
