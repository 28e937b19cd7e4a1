"""Accepted work, and the process that does it.

Work is in the store before it is acknowledged, so a restart goes on where the last server stopped.
Scoring runs in a process of its own, where it can neither stall the pages nor crash them.
"""

from pathlib import Path

from speechplag.listening.processes import ProcessPool
from speechplag.run import Store


def uploads_folder(store: Store) -> Path:
    return store.folder / "uploads"


class WorkerProcess:
    """Starts on first need, and again if it has died."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # One call scores for as long as the process lives, and the later ones only wake it.
        self._pool = ProcessPool(1, threads=2, time_limit=None, nice=5)

    def wake(self) -> None:
        from speechplag.review.worker import wake

        self._pool.submit(wake, self._folder)

    def stop(self) -> None:
        """A run can be left at any moment, and the next server takes it up."""
        self._pool.shutdown()
