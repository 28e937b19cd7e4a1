"""Folders that only their owner can open, and temporary ones that a kill cannot leave behind for long."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _SUFFIX = ".speechplag-", ".partial"
_IN_USE = ".in-use"
_SECONDS_TO_LOCK = 60


def make_private_folder(folder: Path) -> None:
    """Make `folder`, and any that are missing above it, for their owner alone."""
    for missing in reversed([path for path in (folder, *folder.parents) if not path.is_dir()]):
        missing.mkdir(mode=0o700, exist_ok=True)


def close_to_others(path: Path) -> None:
    """Take away what others may do with a file or folder, unless it is there for everyone, as /tmp is."""
    # It may be someone else's, or on a drive that knows no permissions.
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & 0o077 and not mode & stat.S_ISVTX:
            path.chmod(mode & ~0o077)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A private folder in `parent` for one block. If the process is killed, the next call removes it."""
    from filelock import FileLock

    make_private_folder(parent)
    clear_scratch(parent)
    folder = Path(tempfile.mkdtemp(_SUFFIX, _PREFIX, parent))
    try:
        with FileLock(folder / _IN_USE):
            (folder / "files").mkdir()
            yield folder / "files"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_scratch(name: str) -> bool:
    return name.startswith(_PREFIX) and name.endswith(_SUFFIX)


def clear_scratch(parent: Path) -> None:
    """Remove the scratch folders that killed processes left in `parent`. Those in use stay."""
    for folder in parent.glob(f"{_PREFIX}*{_SUFFIX}"):
        from filelock import FileLock  # It is slow to import, and seldom needed here.

        # A timeout is an OSError too.
        with suppress(OSError):
            # Its maker takes the lock before it makes `files`, and must be given the time.
            if (folder / "files").exists() or time.time() - folder.stat().st_mtime > _SECONDS_TO_LOCK:
                with FileLock(folder / _IN_USE, timeout=0):
                    pass  # Windows cannot remove a lock that is held.
                shutil.rmtree(folder)


def flush_to_disk(path: Path) -> None:
    """Have a file's bytes, or a folder's list of names, survive a power cut."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
        return
    # Windows cannot open a folder, and some network drives cannot flush one.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
