"""Accepted work, and the process that does it.

Work is in the store before it is acknowledged, so a restart goes on where the last server stopped.
Scoring runs in a process of its own, where it can neither stall the pages nor crash them.
"""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from speechplag.run import Store
from speechplag.run.store.accounts import Account

WAITING, DONE, FAILED = "waiting", "done", "failed"
#: The fact that says why posted responses are not being scored.
TROUBLE = "scoring_trouble"
#: The fact that holds the latest posted response's number, until it is scored and in the run's tables.
POSTED = "latest_posted"


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    account: str
    #: Inside `uploads_folder`. Empty when there is nothing, or nothing more, to read.
    folder: str
    state: str
    attempts: int
    stage: str
    done: int
    total: int
    #: What the person should know, one matter a line.
    message: str
    at: str


def uploads_folder(store: Store) -> Path:
    return store.folder / "uploads"


def accept(store: Store, account: Account, folder: str = "") -> int:
    with store.transaction():
        insert = "INSERT INTO jobs (account, folder) VALUES (?, ?) RETURNING number"
        return int(store.column(insert, account.name, folder)[0])


def find(store: Store, number: int) -> Job | None:
    row = store.db.execute("SELECT * FROM jobs WHERE number = ?", (number,)).fetchone()
    return Job(*row) if row else None


def latest(store: Store) -> list[Job]:
    return [Job(*row) for row in store.db.execute("SELECT * FROM jobs ORDER BY number DESC LIMIT 10")]


def waiting(store: Store) -> list[Job]:
    rows = store.db.execute("SELECT * FROM jobs WHERE state = ? ORDER BY number", (WAITING,))
    return [Job(*row) for row in rows]


def unscored(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM responses WHERE status = 'pending'"))


class WorkerProcess:
    """Starts on first need, and again if it has died. It ends when its standard input closes."""

    def __init__(self, folder: Path) -> None:
        self._command = [sys.executable, "-P", "-m", "speechplag.review.worker", str(folder)]
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()

    def wake(self) -> None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, bufsize=0)
            assert self._process.stdin is not None
            with suppress(OSError):
                self._process.stdin.write(b"\n")

    def stop(self) -> None:
        with self._lock:
            if self._process and self._process.stdin:
                self._process.stdin.close()
                self._process.wait()
