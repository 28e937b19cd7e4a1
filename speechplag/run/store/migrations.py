"""Makes a store, and brings an older one up to date.

To change the format, append a function to `MIGRATIONS`. New runs go through it too, so the .sql files stay as
they are. Foreign keys are off meanwhile. Past runs are read without being migrated, so keep the columns that
`past_runs`, `duplicates` and `Store.responses` read.
"""

import secrets
import sqlite3
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from speechplag.errors import RunError, SpeechplagError
from speechplag.run.store.facts import Fact

if TYPE_CHECKING:
    from speechplag.run.store import Store

_APPLICATION_ID = int.from_bytes(b"splg")


def checked_version(store: Store) -> int:
    """The version of a store that this release can read, or 0 for an empty file."""
    if store.value("SELECT 1 FROM sqlite_master") and store.value("PRAGMA application_id") != _APPLICATION_ID:
        raise RunError(f"The store in {store.folder} was not made by speechplag.")
    if (version := int(store.value("PRAGMA user_version"))) > len(MIGRATIONS):
        raise RunError(
            f"{store.folder} was made by a newer speechplag (store version {version}; "
            f"this one reads {len(MIGRATIONS)}). Upgrade speechplag to open it."
        )
    return version


def migrate(store: Store) -> None:
    """Apply all the migrations that the store lacks, or none."""
    from filelock import FileLock

    # SQLite does not wait for another process to switch on the log, nor long enough for a large migration.
    with nullcontext() if store.read_only else FileLock(store.folder / ".creating.lock"):
        store.execute("PRAGMA journal_mode = WAL")
        with store.transaction():
            for migration in MIGRATIONS[checked_version(store) :]:
                migration(store)
            store.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _run_script(store: Store, script: str) -> None:
    """Each statement must end a line. `executescript` would commit the transaction first."""
    statement = ""
    for line in f"{script};".splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            store.execute(statement)
            statement = ""


def _create(store: Store) -> None:
    for name in ("schema.sql", "review.sql"):
        _run_script(store, (Path(__file__).parent / name).read_text("utf-8"))
    store.set_fact(Fact.ID, secrets.token_hex(8))
    store.execute(f"PRAGMA application_id = {_APPLICATION_ID}")


def _key_people_and_record_banked_clusters(store: Store) -> None:
    from speechplag.io.banks import read_bank
    from speechplag.run.store.clusters import record_banking

    _run_script(
        store,
        """ALTER TABLE earlier ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
        UPDATE earlier SET speaker = person, person = id_key(person);
        UPDATE responses SET person = id_key(person) WHERE person != id_key(person);
        -- One person may have been matched with themself. The next scoring compares everyone again.
        DELETE FROM facts WHERE name = 'package';
        UPDATE clusters SET digest = '';
        CREATE TABLE banked_clusters (
            bank TEXT NOT NULL, source TEXT NOT NULL, cluster TEXT NOT NULL,
            people TEXT NOT NULL, digest TEXT NOT NULL)""",
    )
    # Version 1 named the cluster only in the source's origin. Where that was edited, the text may tell.
    mark = f"({store.fact(Fact.ID)[:8]}), cluster "
    for bank in store.remembered_paths(Fact.BANKS_ADDED_TO):
        # If a bank cannot be read now, an erasure will still list its sources that name the person.
        with suppress(SpeechplagError, OSError):
            for source in (source for source in read_bank(bank).sources if source.speakers):
                named = source.origin.partition(mark)[2].partition(":")[0]
                if cluster := named or store.value("SELECT id FROM clusters WHERE text = ?", source.text):
                    record_banking(store, bank, source, cluster)


def _add_style_roles_and_candidates(store: Store) -> None:
    from speechplag.run.store import partners

    for name in ("decisions", "results", "candidates", "erasure", "uploads"):
        _run_script(store, (Path(__file__).parent / "version3" / f"{name}.sql").read_text("utf-8"))
    partners.refresh_all(store)


#: A store's version is the number of these that it has been through.
MIGRATIONS = [
    _create,
    _key_people_and_record_banked_clusters,
    _add_style_roles_and_candidates,
]
