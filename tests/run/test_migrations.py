"""A run that the first release wrote (see version1/make.py) opens whole, read-only too."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pytest

from speechplag import Response
from speechplag.io.banks import read_sources
from speechplag.listening import file_hash
from speechplag.run import Store, add, export
from speechplag.run.store.evidence import number_of
from speechplag.run.store.migrations import MIGRATIONS
from speechplag.run.store.partners import partners_of
from tests.run.helpers import (
    SOURCES,
    files_holding,
    read_rows,
    results,
    row,
    run,
    score,
    statuses,
    with_status,
    write_rows,
)

GARDEN = {"garden-1", "garden-2", "garden-3"}


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "version1/run.zip", tmp_path / "old")
    return tmp_path / "old"


def select(folder, query):
    with closing(sqlite3.connect(folder / "run.sqlite")) as db:
        db.row_factory = sqlite3.Row
        return list(map(dict, db.execute(query)))


def version(folder):
    return select(folder, "PRAGMA user_version")[0]["user_version"]


def contents(folder):
    return {path: file_hash(path) for path in folder.rglob("*") if path.is_file()}


def test_nothing_that_was_stored_is_lost(old, tmp_path):
    tables = ("responses", "texts", "results", "sources", "members", "tombstones", "decisions", "accounts")
    before, exported = {table: select(old, f"SELECT * FROM {table}") for table in tables}, results(old)
    assert version(old) == 1 and all(before.values())
    with Store(old) as store:
        export(store)
        spoken = store.entry("spoken").response
        assert file_hash(spoken.audio) == spoken.heard.audio_hash and spoken.heard.words
        assert {member.id for member in store.cluster(exported["garden-1"]["cluster"]).members} == GARDEN
    assert version(old) == len(MIGRATIONS)
    for stored in before["responses"]:
        stored["person"] = stored["person"].lower().removesuffix(".0")
    for table, rows in before.items():
        assert select(old, f"SELECT {', '.join(f'[{name}]' for name in rows[0])} FROM {table}") == rows
    assert all(cells.items() <= results(old)[id].items() for id, cells in exported.items())

    Store(tmp_path / "new", create=True).close()
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    migrated, new = (
        [(entry["name"], re.sub("--.*", "", entry["sql"] or "").split()) for entry in select(folder, schema)]
        for folder in (old, tmp_path / "new")
    )
    assert migrated == new


def test_scoring_goes_on_and_parts_a_person_who_was_matched_with_themself(old):
    with Store(old) as store:
        assert store.counts()["shared"] == 2
        assert partners_of(store, number_of(store, "garden-1")) == [
            (id, "wording") for id in sorted(GARDEN - {"garden-1"})
        ]
    # Its recording is not needed here, and would be transcribed again if the recognizer has changed.
    assert run("forget", old, "--speaker", "s1") == 0
    score(old.parent, [row("new", SOURCES["baking-bread"])], "--out", old)
    assert not with_status(old, "shared") and with_status(old, "flagged") == {*GARDEN, "bread", "new"}
    assert len(select(old, "SELECT * FROM standings")) == 2


def test_those_who_were_erased_stay_erased(old):
    with Store(old) as store:
        given = [Response(name, transcript="back", speaker=name) for name in ("McGone", "C1", "c1", "C2")]
        assert add(store, given).ids == ("C2",)


@pytest.mark.parametrize("edit", [{"origin": ""}, {"text": SOURCES["botanical-garden"] + " Zugzwang."}])
def test_a_cluster_that_version_1_banked_is_reached_by_erasure(old, edit):
    table = old / "bank/added_sources.csv"
    write_rows(table, [cells | edit if cells["id"] == "garden" else cells for cells in read_rows(table)])
    assert run("forget", old, "--speaker", "quillon") == 0
    assert {source.id: source.speakers for source in read_sources(table)}["garden"] == ("P2", "P3")
    assert not files_holding(old, "quillon", "zugzwang")


def test_past_speakers_get_a_key_and_keep_their_spelling(old):
    # The fixture has none, because their rows hold an absolute path.
    with closing(sqlite3.connect(old / "run.sqlite")) as db, db:
        db.execute("INSERT INTO earlier VALUES ('past#1/a', 'past', 'a', 'Ann  Lee', 'digest')")
    Store(old).close()
    assert select(old, "SELECT person, speaker FROM earlier") == [
        {"person": "ann lee", "speaker": "Ann  Lee"}
    ]


def die_after_the_last_migration(folder):
    MIGRATIONS.append(lambda store: os._exit(9))
    Store(folder)


def open_together(folder, barrier):
    barrier.wait()
    Store(folder).close()


def test_a_kill_leaves_the_old_version_and_two_processes_migrate_once(old):
    context, columns = get_context("spawn"), "SELECT name FROM pragma_table_info('earlier')"
    before, barrier = select(old, columns), context.Barrier(2)
    killed = context.Process(target=die_after_the_last_migration, args=[old])
    killed.start()
    killed.join()
    assert killed.exitcode == 9 and version(old) == 1 and select(old, columns) == before
    pair = [context.Process(target=open_together, args=[old, barrier]) for _ in range(2)]
    for process in pair:
        process.start()
    for process in pair:
        process.join()
    assert [process.exitcode for process in pair] == [0, 0] and version(old) == len(MIGRATIONS)
    assert len(select(old, "SELECT * FROM banked_clusters")) == 1


def test_comparing_with_a_past_run_does_not_migrate_it(old, tmp_path):
    out = score(tmp_path, [row("copier", SOURCES["botanical-garden"])], "--against", old)
    assert statuses(out) == {"copier": "shared"} and version(old) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("migrated", [False, True])
def test_a_read_only_run_serves_against_and_report(old, tmp_path, migrated):
    # Root may write anywhere, unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be bound by permissions")
    if migrated:
        Store(old).close()
    for path in [old, *old.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    before = contents(old)
    write_rows(tmp_path / "new.csv", [row("copier", SOURCES["botanical-garden"])])
    commands = {
        "score new.csv --out new --against old": 0,
        "report new --id copier --out copier.html": 0,
        "report old --out summary.html": 0,
        "report old --id bread --out appeal.html": 0,
        "report old --history --out history.csv": 0,
        "forget old --speaker P2": 2,
        "accounts add old someone": 2,
    }
    script = f"""
import os, speechplag.cli
os.chdir({str(tmp_path)!r})
for command, status in {commands!r}.items():
    assert speechplag.cli.main(command.split()) == status, command"""
    done = subprocess.run([*unprivileged, sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("may write to that folder") == 2 and contents(old) == before
    assert statuses(tmp_path / "new") == {"copier": "shared"}
    assert "a note by rater" in (tmp_path / "history.csv").read_text("utf-8")
