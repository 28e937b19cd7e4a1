"""A run's SQLite store, which any number of processes may read. All SQL is in this folder, by subject."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any, Self
from urllib.parse import quote

from speechplag.errors import RunError
from speechplag.identity import id_key
from speechplag.io.private import close_to_others, make_private_folder
from speechplag.records import Cluster, Item, ItemKind, Response, Source, TaskText
from speechplag.run.settings import RunSettings, stored_path
from speechplag.run.store import migrations
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import Entry, entry_from_row, member_from_row, response_from_row

FILE_NAME = "run.sqlite"
_BUSY_SECONDS = 60
# A process's threads queue here to write to a run, because in SQLite they would sleep and poll.
_write_locks: dict[Path, RLock] = {}

#: An SQL list from one parameter, a Python list or JSON, which has no limit on its length.
LISTED = "(SELECT value FROM json_each(?))"


class RunBusy(RunError):
    """Another process is scoring the run, or erasing from it."""


class Store:
    """One connection to a run. Use it from one thread at a time; opening another is cheap.

    Args:
        folder: The run's folder. If it cannot be written to, the run can still be read.
        create: Make the run if it is not there.
        migrate: Bring an older store up to date, in a temporary copy if the run is read-only.

    Raises:
        RunError: The folder is no run, or its store is damaged or from a newer speechplag.
    """

    def __init__(self, folder: Path | str, *, create: bool = False, migrate: bool = True) -> None:
        self.folder = Path(folder).resolve()
        self._is_writer = False
        if create:
            if self.folder.is_file():
                raise RunError(f"{folder} is a file. A run needs a folder.")
            # A run holds candidates' words and voices.
            make_private_folder(self.folder)
            close_to_others(self.folder)
            if not self.exists(folder):
                (self.folder / FILE_NAME).touch(mode=0o600)
        elif not self.exists(folder):
            raise RunError(f"{folder} is not a run. `speechplag score INPUT --out {folder}` makes one.")
        path = self.folder / FILE_NAME
        self.read_only = not (os.access(self.folder, os.W_OK) and os.access(path, os.W_OK))
        with self.explaining_faults():
            self.db = _connect(_read_only_uri(path) if self.read_only else path)
            try:
                self._prepare(migrate)
            except BaseException:
                self.db.close()
                raise

    @staticmethod
    def exists(folder: Path | str) -> bool:
        return (Path(folder) / FILE_NAME).is_file()

    def _prepare(self, migrate: bool) -> None:
        if migrations.checked_version(self) < len(migrations.MIGRATIONS) and migrate:
            if self.read_only:
                with closing(self.db) as original:
                    self.db = _connect("")
                    original.backup(self.db)
            else:
                for path in (self.folder, *self.folder.glob(f"{FILE_NAME}*")):
                    close_to_others(path)
            migrations.migrate(self)
        self.execute("PRAGMA foreign_keys = ON")
        self.execute(f"PRAGMA query_only = {self.read_only}")

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        """Turn a full disk, a damaged file or a stuck writer into one line."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                advice = "Is the disk full? Finished work is kept: make room and run the same command again."
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                advice = "Restore it from a backup, or score into a new folder."
            elif code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                advice = "Another program is writing to it; try again when that is done."
            elif code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                advice = "Check that you may write to that folder."
            else:
                raise
            raise RunError(f"Cannot use {self.folder / FILE_NAME}: {error}. {advice}") from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Write all of a block or none of it. A transaction inside another joins it."""
        if self.db.in_transaction:
            yield self.db
            return
        with _write_locks.setdefault(self.folder, RLock()), self.explaining_faults(), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield self.db

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read the run as it is at one moment, while others go on writing. The block must not write."""
        if self.db.in_transaction:
            yield
            return
        with self.explaining_faults(), self.db:
            self.db.execute("BEGIN")
            yield

    @contextmanager
    def sole_writer(self, *, wait: bool = False) -> Iterator[None]:
        """Keep other scoring and erasure out. Raters' decisions still get in, and a kill frees the lock."""
        from filelock import FileLock, Timeout

        if self._is_writer:
            yield
            return
        if self.read_only:
            raise RunError(f"{self.folder} is read-only. Check that you may write to that folder.")
        lock = FileLock(self.folder / ".writing.lock")
        try:
            lock.acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise RunBusy(
                f"Another speechplag is writing to {self.folder}. Try again when it has finished."
            ) from None
        self._is_writer = True
        try:
            with self.explaining_faults():
                yield
        finally:
            self._is_writer = False
            lock.release()

    def execute(self, query: str, *parameters: object) -> sqlite3.Cursor:
        """Run one statement. A parameter that is a list goes in as JSON."""
        return self.db.execute(query, [json.dumps(p) if isinstance(p, list) else p for p in parameters])

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of a query's first row, or None."""
        row = self.execute(query, *parameters).fetchone()
        return None if row is None else row[0]

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.execute(query, *parameters)]

    def pages(self, ids: Sequence[str], size: int = 500) -> Iterator[list[Response]]:
        """As `responses`, a few at a time."""
        return (self.responses(ids[start : start + size]) for start in range(0, len(ids), size))

    def fact(self, name: str) -> Any:
        return self.value("SELECT value FROM facts WHERE name = ?", name)

    def list_fact(self, name: Fact) -> Any:
        return json.loads(self.fact(name) or "[]")

    def set_fact(self, name: str, value: str | bytes | float | list[Any] | None) -> None:
        with self.transaction():
            self.execute("DELETE FROM facts WHERE name = ?", name)
            if value is not None:
                self.execute("INSERT INTO facts VALUES (?, ?)", name, value)

    def remembered_paths(self, name: Fact) -> list[Path]:
        return [self.folder / path for path in self.list_fact(name)]

    def remember_path(self, name: Fact, path: Path) -> None:
        if (stored := stored_path(path, self.folder)) not in self.list_fact(name):
            with self.transaction():
                self.set_fact(name, list(dict.fromkeys([*self.list_fact(name), stored])))

    @property
    def audio_folder(self) -> Path:
        """Recordings from archives and uploads, each named by its hash."""
        return self.folder / "kept_audio"

    @property
    def unpacking_folder(self) -> Path:
        """Where archives are opened. It is gone once their recordings are in `audio_folder`."""
        return self.folder / ".unpacking"

    @property
    def settings(self) -> RunSettings:
        stored = self.fact(Fact.SETTINGS)
        return RunSettings.from_json(stored, self.folder) if stored else RunSettings()

    @settings.setter
    def settings(self, settings: RunSettings) -> None:
        self.set_fact(Fact.SETTINGS, settings.to_json(self.folder))

    @property
    def items(self) -> dict[str, Item]:
        """Each item's prompt, as it was when the run was last scored."""
        stored = json.loads(self.fact(Fact.ITEMS) or "{}")
        # Version 1 kept the text alone, and a read-only run is not migrated.
        return {k: Item(v) if isinstance(v, str) else Item(v[0], ItemKind(v[1])) for k, v in stored.items()}

    @property
    def task_texts(self) -> tuple[TaskText, ...]:
        return tuple(TaskText(*fields) for fields in self.list_fact(Fact.TASK_TEXTS))

    def counts(self) -> dict[str, int]:
        """How many responses have each status that occurs, `pending` among them."""
        return dict(self.db.execute("SELECT status, count(*) FROM responses GROUP BY status").fetchall())

    def entry(self, id: str) -> Entry | None:
        """The response with this id, with its result and its cluster, or None if the run has none."""
        query = (
            "SELECT * FROM responses JOIN texts USING (number) LEFT JOIN results USING (number) WHERE id = ?"
        )
        row = self.db.execute(query, (id,)).fetchone()
        return entry_from_row(row, self.folder) if row else None

    def responses(self, ids: Iterable[str]) -> list[Response]:
        """Those of `ids` that are known, in that order, from this run or a past sitting."""
        ids = list(ids)
        query = f"SELECT * FROM responses JOIN texts USING (number) WHERE id IN {LISTED}"
        found = {row["id"]: response_from_row(row, self.folder) for row in self.execute(query, ids)}
        if missing := [id for id in ids if id not in found]:
            found |= {response.id: response for response in self._earlier_responses(missing)}
        return [found[id] for id in ids if id in found]

    def _earlier_responses(self, ids: list[str]) -> Iterator[Response]:
        rows = self.execute(f"SELECT * FROM earlier WHERE id IN {LISTED}", ids).fetchall()
        for run in sorted({row["run"] for row in rows}):
            if Store.exists(run):
                ours = {row["response_id"]: row["id"] for row in rows if row["run"] == run}
                with Store(run, migrate=False) as past:
                    yield from (replace(response, id=ours[response.id]) for response in past.responses(ours))

    def sources_of(self, id: str) -> dict[str, Source]:
        """The sources that a response's passages point into, as they were when it was scored."""
        rows = self.db.execute(
            """SELECT * FROM sources WHERE (scored_with, id) IN (
                   SELECT scored_with, json_extract(passage.value, '$.source')
                   FROM responses JOIN results USING (number), json_each(passages) AS passage
                   WHERE responses.id = ?)""",
            (id,),
        )
        return {
            row["id"]: Source(row["id"], row["text"], row["origin"], tuple(json.loads(row["speakers"])))
            for row in rows
        }

    def cluster(self, id: str) -> Cluster | None:
        """A cluster with its members, strongest first."""
        text = self.value("SELECT text FROM clusters WHERE id = ?", id)
        if text is None:
            return None
        rows = self.db.execute("SELECT * FROM members WHERE cluster = ? ORDER BY bits DESC, rowid", (id,))
        return Cluster(id, text, tuple(map(member_from_row, rows)))


def _connect(target: Path | str) -> sqlite3.Connection:
    """An empty name gives a temporary database, which no other process can open."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise RunError(
            f"speechplag needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}. "
            "Install a newer Python."
        )
    db = sqlite3.connect(
        target, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    db.row_factory = sqlite3.Row
    db.create_function("id_key", 1, id_key, deterministic=True)
    db.executescript("PRAGMA secure_delete = ON; PRAGMA cache_size = -65536")
    return db


def _read_only_uri(path: Path) -> str:
    # SQLite wants to make a write-ahead log even to read. Where there is none, the file holds everything.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return f"file:{quote(os.fsencode(path))}?{mode}"
