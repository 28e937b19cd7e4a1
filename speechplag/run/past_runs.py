"""Past sittings: which of their responses a run's cohort should know."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from speechplag.errors import InputError, RunError
from speechplag.run.store import Store


class EarlierRow(NamedTuple):
    """A row of the table `earlier`."""

    id: str
    run: str
    response_id: str
    person: str
    digest: str


@contextmanager
def past_runs(store: Store, folders: Sequence[Path]) -> Iterator[list[Store]]:
    with ExitStack() as stack:
        runs = [stack.enter_context(Store(folder)) for folder in folders]
        if any(run.folder == store.folder for run in runs):
            raise InputError(f"--against takes earlier runs, and {store.folder} is this one")
        yield list({run.folder: run for run in runs}.values())


def earlier_id(run: Store, id: str) -> str:
    """Ids repeat from one sitting to the next, and so may the names of their folders."""
    return f"{run.folder.name}#{run.fact('id')[:4]}/{id}"


def earlier_rows(store: Store, past: Sequence[Store]) -> dict[str, EarlierRow]:
    """The past responses to compare with: not those that this run holds itself, nor anyone it has erased."""
    if not past:
        return {}
    ours = set(map(tuple, store.db.execute("SELECT id, digest FROM responses")))
    copied = set(store.column("SELECT duplicate_of FROM responses WHERE duplicate_of != ''"))
    anyone_erased = store.value("SELECT 1 FROM tombstones")
    rows = {}
    for run in past:
        prefix = earlier_id(run, "")
        query = "SELECT id, speaker, digest FROM responses WHERE assessable AND NOT twin ORDER BY number"
        for id, speaker, digest in run.db.execute(query):
            row = EarlierRow(prefix + id, str(run.folder), id, speaker or prefix + id, digest)
            known = (id, digest) in ours or row.id in copied
            if not known and not (anyone_erased and store.is_erased(row.person)):
                rows[row.id] = row
        # Erasure there must find what is quoted here. Nobody erases from a run that is read-only.
        with suppress(RunError):
            run.remember_path("later_runs", store.folder)
    return rows


def drop_outdated(store: Store) -> list[str]:
    """Delete the rows of `earlier` whose response has changed or cannot be found, and return their ids."""
    outdated: list[str] = []
    for folder in store.column("SELECT DISTINCT run FROM earlier"):
        current = {}
        with suppress(RunError), Store(folder) as run:
            current = dict(run.db.execute("SELECT id, digest FROM responses").fetchall())
        rows = store.db.execute("SELECT id, response_id, digest FROM earlier WHERE run = ?", (folder,))
        outdated += (id for id, response_id, digest in rows if current.get(response_id) != digest)
    store.db.executemany("DELETE FROM earlier WHERE id = ?", [(id,) for id in outdated])
    return outdated
