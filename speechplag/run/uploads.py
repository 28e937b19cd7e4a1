"""Where uploads wait inside a run until they have been read."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from speechplag.run.store import Store, jobs

_ABANDONED_SECONDS = 120


def uploads_folder(store: Store) -> Path:
    return store.folder / "uploads"


def discard_abandoned_uploads(store: Store) -> None:
    """Those that a killed server left. One that is being written has no job yet, but has just changed."""
    wanted = {job.folder for job in jobs.waiting(store)}
    for folder in uploads_folder(store).glob("*/"):
        with suppress(FileNotFoundError):
            changed = max(path.stat().st_mtime for path in (folder, *folder.rglob("*")))
            if folder.name not in wanted and changed < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(folder)
