"""Accepted work, and the process that does it.

Work is in the store before it is acknowledged, so a restart goes on where the last server stopped.
Scoring runs in a process of its own, where it can neither stall the pages nor crash them.
"""

from pathlib import Path

from speechplag.listening.processes import ProcessPool
from speechplag.run import Erasure


class WorkerProcess:
    """Starts on first need, and again if it has died."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # One call scores for as long as the process lives, one may write tables, and the rest are brief.
        self._pool = ProcessPool(1, threads=3, time_limit=None, nice=5)

    def wake(self) -> None:
        from speechplag.review.worker import wake

        self._pool.submit(wake, self._folder)

    def write_tables(self) -> None:
        from speechplag.review.worker import write_tables

        self._pool.submit(write_tables, self._folder).result()

    def erasure_of(self, job: int) -> Erasure | None:
        """What a job's erasure did not reach, if this process did it."""
        from speechplag.review.worker import erasure_of

        erasure: Erasure | None = self._pool.submit(erasure_of, job).result()
        return erasure

    def stop(self) -> None:
        """A run can be left at any moment, and the next server takes it up."""
        self._pool.shutdown()
