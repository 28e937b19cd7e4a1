"""Work that the server has accepted, and how far it has come."""

from dataclasses import dataclass
from enum import StrEnum

from speechplag.run.store import Store

WAITING, DONE, FAILED = "waiting", "done", "failed"


class JobKind(StrEnum):
    """What is done before the run is scored."""

    SCORE = "score"
    UPLOAD = "upload"
    #: The subject of these two is a response's id.
    REPLACE = "replace"
    REMOVE = "remove"
    #: Its subject is a speaker and the chosen student ids, as JSON.
    ERASE = "erase"


@dataclass(frozen=True, slots=True)
class Job:
    number: int
    account: str
    #: Inside the run's uploads. Empty when there is nothing, or nothing more, to read.
    folder: str
    state: str
    attempts: int
    stage: str
    done: int
    total: int
    #: What the person should know, one matter a line.
    message: str
    at: str
    kind: str
    #: Empty once it has been dealt with.
    subject: str


def add(
    store: Store, account: str, kind: JobKind, *, folder: str = "", subject: str = "", message: str = ""
) -> int:
    insert = (
        "INSERT INTO jobs (account, kind, folder, subject, message) VALUES (?, ?, ?, ?, ?) RETURNING number"
    )
    with store.transaction():
        return int(store.column(insert, account, kind, folder, subject, message)[0])


def update(store: Store, job: Job, **cells: object) -> None:
    """Change the fields of `Job` that `cells` names."""
    changes = ", ".join(f"{name} = :{name}" for name in cells)
    with store.transaction() as db:
        db.execute(f"UPDATE jobs SET {changes} WHERE number = :number", cells | {"number": job.number})


def prepared(store: Store, job: Job, notes: list[str]) -> None:
    """From here on, another attempt only scores."""
    update(store, job, folder="", subject="", message="\n".join(notes))


def end(store: Store, job: Job, state: str, notes: list[str]) -> None:
    update(store, job, state=state, folder="", subject="", message="\n".join(notes))
    if job.kind in (JobKind.ERASE, JobKind.REMOVE):
        # The write-ahead log still holds the speaker's name.
        store.execute("PRAGMA wal_checkpoint(TRUNCATE)")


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
