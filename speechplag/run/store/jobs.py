"""Uploads that the server has accepted, and how far their scoring has come."""

from dataclasses import dataclass

from speechplag.run.store import Store

WAITING, DONE, FAILED = "waiting", "done", "failed"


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
    subject: str


def add(store: Store, account: str, folder: str) -> int:
    with store.transaction():
        insert = "INSERT INTO jobs (account, folder) VALUES (?, ?) RETURNING number"
        return int(store.column(insert, account, folder)[0])


def update(store: Store, job: Job, **cells: object) -> None:
    """Change the fields of `Job` that `cells` names."""
    changes = ", ".join(f"{name} = :{name}" for name in cells)
    with store.transaction() as db:
        db.execute(f"UPDATE jobs SET {changes} WHERE number = :number", cells | {"number": job.number})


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
