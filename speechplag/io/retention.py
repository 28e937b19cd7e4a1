"""How long the cache keeps what came from candidates, and how it is emptied."""

import math
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from speechplag.errors import InputError
from speechplag.io.cache import CHECKSUMS, built_folders, cache_root, remove_bank_indexes, remove_built
from speechplag.io.private import clear_scratch

DEFAULT_DAYS = 30
#: The parts of the cache, and what each holds.
PARTS = {
    "transcripts": "transcripts",
    "banks": "bank indexes",
    "recognizers": "converted recognizers",
    "wordnet": "WordNet",
}
_DAY = 86_400
#: A cache with more recordings than this is searched once an hour, and not on every call.
_QUICK_TO_SEARCH = 1000


def days_kept() -> float:
    """Raises `InputError` if SPEECHPLAG_CACHE_DAYS is not a number above 0."""
    typed = os.environ.get("SPEECHPLAG_CACHE_DAYS", "").strip() or str(DEFAULT_DAYS)
    with suppress(ValueError):
        if (days := float(typed.replace(",", "."))) > 0:
            return days
    raise InputError(f"SPEECHPLAG_CACHE_DAYS must be a number of days above 0, not {typed!r}")


def has_expired(path: Path) -> bool:
    return _age(path) > days_kept() * _DAY


def expire() -> None:
    """Remove old transcripts, bank indexes that have long gone unused, and what killed processes left."""
    oldest = days_kept() * _DAY
    # Tidying must not stop a command: the cache may be read-only, or another process may be at it too.
    with suppress(OSError):
        clear_scratch(cache_root() / "scratch")
        _expire_transcripts(cache_root() / "transcripts", oldest)
        for folder in built_folders("banks"):
            if _age(folder / CHECKSUMS) > oldest:
                with suppress(TimeoutError):
                    remove_built(folder, wait=False)


def clear_cache(*, models: bool = False) -> None:
    """Remove all transcripts and bank indexes. With `models`, also what holds nothing of any candidate."""
    clear_scratch(cache_root() / "scratch")
    for recording in (cache_root() / "transcripts").glob("??/*"):
        with suppress(FileNotFoundError):
            shutil.rmtree(recording)
    remove_bank_indexes()
    if models:
        for folder in (*built_folders("recognizers"), *built_folders("wordnet")):
            remove_built(folder)


def bytes_in(part: str) -> int:
    total = 0
    for path in (cache_root() / part).rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total


def _expire_transcripts(folder: Path, oldest: float) -> None:
    if _age(folder / "searched") < 3600:
        return
    recordings = list(folder.glob("??/*"))
    for recording in recordings:
        with suppress(OSError):
            if expired := [entry for entry in recording.iterdir() if _age(entry) > oldest]:
                for entry in expired:
                    entry.unlink()
                recording.rmdir()
    if len(recordings) > _QUICK_TO_SEARCH:
        (folder / "searched").touch()


def _age(path: Path) -> float:
    """In seconds."""
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:
        return math.inf
