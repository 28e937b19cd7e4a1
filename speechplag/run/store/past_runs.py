"""Past sittings: which of their responses a run's cohort should know.

They are read as they are, never migrated, so that an archive can stay read-only at any version.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from speechplag.errors import InputError, RunError
from speechplag.identity import id_key
from speechplag.run.store import LISTED, Store, stages
from speechplag.run.store.erasure import Tombstones
from speechplag.run.store.facts import Fact
from speechplag.run.store.rows import digest

_RESPONSES = "SELECT id, speaker, item, digest FROM responses"


class EarlierRow(NamedTuple):
    """A row of the table `earlier`."""

    id: str
    run: str
    response_id: str
    person: str
    digest: str
    #: As it was typed, or `id` if there was none.
    speaker: str
    item: str


@contextmanager
def opened(store: Store, folders: Sequence[Path]) -> Iterator[list[Store]]:
    with ExitStack() as stack:
        runs = [stack.enter_context(Store(folder, migrate=False)) for folder in folders]
        if any(run.folder == store.folder for run in runs):
            raise InputError(f"--against takes earlier runs, and {store.folder} is this one")
        yield list({run.folder: run for run in runs}.values())


def earlier_id(run: Store, id: str) -> str:
    """Ids repeat from one sitting to the next, and so may the names of their folders."""
    return f"{run.folder.name}#{run.fact(Fact.ID)[:4]}/{id}"


def to_compare(store: Store, past: Sequence[Store]) -> dict[str, EarlierRow]:
    """The past responses to compare with: not those that this run holds itself, nor anyone it has erased."""
    if not past:
        return {}
    ours = {row["id"]: row for row in store.execute(_RESPONSES)}
    query = "SELECT duplicate_of, id_key(speaker) FROM responses WHERE duplicate_of != ''"
    copied_by = dict(store.execute(query).fetchall())
    tombstones, rows = Tombstones(store), {}
    for run in past:
        prefix, folder = earlier_id(run, ""), str(run.folder)
        for row in run.execute(f"{_RESPONSES} WHERE assessable AND NOT twin ORDER BY number"):
            id = prefix + row["id"]
            speaker = row["speaker"] or id
            # A recording that another speaker hands in again stays, as that speaker's partner.
            is_given_again = id in copied_by and (
                not row["speaker"] or copied_by[id] in ("", id_key(speaker))
            )
            is_ours = is_given_again or (row["id"] in ours and _is_same(store, ours[row["id"]], row))
            if not is_ours and speaker not in tombstones:
                rows[id] = EarlierRow(
                    id, folder, row["id"], id_key(speaker), row["digest"], speaker, row["item"]
                )
    return rows


def make_known(store: Store, past: Sequence[Store]) -> None:
    """Erasure there must find what is quoted or inherited here. Nobody erases from a read-only run."""
    for run in past:
        with suppress(RunError):
            run.remember_path(Fact.LATER_RUNS, store.folder)


def _is_same(store: Store, own: sqlite3.Row, past: sqlite3.Row) -> bool:
    """A digest is of the ids as they were typed, so under another spelling it must be worked out again."""
    respelled = [name for name in ("speaker", "item") if own[name] != past[name]]
    if not respelled:
        return bool(own["digest"] == past["digest"])
    if any(id_key(own[name]) != id_key(past[name]) for name in respelled):
        return False
    return bool(digest(store.responses([own["id"]])[0].text, past["speaker"], past["item"]) == past["digest"])


def known(store: Store) -> dict[str, EarlierRow]:
    return {row["id"]: EarlierRow(*row) for row in store.execute("SELECT * FROM earlier")}


def responses_by(store: Store, speaker: str) -> list[EarlierRow]:
    return [
        EarlierRow(*row) for row in store.execute("SELECT * FROM earlier WHERE person = id_key(?)", speaker)
    ]


def save(store: Store, rows: Sequence[EarlierRow]) -> None:
    with store.transaction() as db:
        db.executemany("REPLACE INTO earlier VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def drop(store: Store, ids: list[str]) -> None:
    stages.partners_gone(store, ids)
    store.execute(f"DELETE FROM earlier WHERE id IN {LISTED}", ids)


def drop_outdated(store: Store) -> list[str]:
    """Delete the rows of `earlier` whose response has changed or cannot be found, and return their ids."""
    outdated: list[str] = []
    for folder in store.column("SELECT DISTINCT run FROM earlier"):
        current = {}
        with suppress(RunError), Store(folder, migrate=False) as run:
            current = dict(run.execute("SELECT id, digest FROM responses").fetchall())
        rows = store.execute("SELECT id, response_id, digest FROM earlier WHERE run = ?", folder)
        outdated += (row["id"] for row in rows if current.get(row["response_id"]) != row["digest"])
    drop(store, outdated)
    return outdated
