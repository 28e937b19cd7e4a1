"""Where converted models, transcripts and indexes are kept, and how they get there whole."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs


def cache_folder(*parts: str) -> Path:
    """A folder inside the cache, readable by its owner alone because transcripts are personal."""
    folder = Path(os.environ.get("SPEECHPLAG_CACHE") or platformdirs.user_cache_dir("speechplag"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def built_once(folder: Path, build: Callable[[Path], object]) -> Path:
    """Return `folder`, first having `build` fill it if it is absent.

    The folder appears only when complete, so an interrupted build is simply done again.
    """
    if folder.is_dir():
        return folder
    from filelock import FileLock

    with FileLock(folder.with_name(folder.name + ".lock")):
        if not folder.is_dir():
            partial = folder.with_name(folder.name + ".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder
