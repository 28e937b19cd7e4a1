"""Kills, a full disk and a second writer lose nothing."""

import random
import subprocess
import sys

import pytest

from scripts.crash.damage import damage
from speechplag import Response
from speechplag.run import Store, add
from tests.run.helpers import (
    BANK,
    SOURCES,
    honest,
    honest_rows,
    results,
    row,
    run,
    score,
    start,
    statuses,
    write_rows,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def tables(out):
    return [(out / name).read_bytes() for name in ("results.csv", "features.csv")]


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    """A command, less its --out, and the tables that it writes when left alone."""
    folder = tmp_path_factory.mktemp("exam")
    # More than one transaction takes in. Most are too short to be assessed, which is quick.
    rows = [*honest_rows(100), *(row(f"s{number}", honest(number, 8)) for number in range(1000))]
    rows += [row(id, text) for id, text in SOURCES.items()]
    rows += [row(id, honest("canned", 90)) for id in "abc"]
    command = ("score", write_rows(folder / "exam.csv", rows), "--sources", BANK)
    assert run(*command, "--out", folder / "run") == 0
    return command, tables(folder / "run")


@pytest.mark.skipif(sys.platform != "linux", reason="the crash script forks")
def test_kills_and_a_damaged_cache_lose_nothing(pytestconfig):
    scenarios = ("score", "forget", "serve", "sources-add", "sources-add-xlsx", "migration")
    command = [sys.executable, "-m", "scripts.crash", "--kills", "30", "--seed", "1", "--only", *scenarios]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-2].startswith("30 kills")


def test_a_zeroed_or_missing_index_changes_no_result(tmp_path, own_cache):
    out = score(tmp_path, [row(id, text) for id, text in SOURCES.items()], "--sources", BANK)
    expected = tables(out)
    assert set(statuses(out).values()) == {"flagged"}
    for kind in ("zeroed after its header", "deleted"):
        for path in list(own_cache.glob("banks/*/*.npy")):
            damage(path, kind, random.Random(0))
        assert run("score", "--out", out, "--rescore") == 0 and tables(out) == expected


def test_an_unexpected_failure_is_one_line_and_exits_with_2(tmp_path, capsys):
    out = score(tmp_path, honest_rows(2))
    with Store(out) as store:
        store.execute("DROP TABLE texts")
    capsys.readouterr()
    assert run("forget", out, "--speaker", "p-h000") == 2
    [message] = capsys.readouterr().err.splitlines()
    assert "unexpected" in message and "SPEECHPLAG_TRACEBACK" in message


def test_an_old_sqlite_is_named_in_one_line(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert run("score", write_rows(tmp_path / "a.csv", honest_rows(1)), "--out", tmp_path / "run") == 2
    [message] = capsys.readouterr().err.splitlines()
    assert "needs SQLite 3.35" in message


@posix_only
def test_a_folder_that_was_there_and_all_that_is_written_become_private(tmp_path):
    (tmp_path / "run").mkdir(mode=0o755)
    out = score(tmp_path, [row(id, honest("canned", 90)) for id in "abc"], "--xlsx")
    assert run("report", out, "--out", tmp_path / "report.html") == 0
    written = [out, tmp_path / "report.html", *out.glob("[!.]*")]
    (bank := tmp_path / "bank.csv").write_text("id,text\nold,Some words.\n")
    assert run("sources", "add", bank, "--run", out, "--cluster", results(out)["a"]["cluster"]) == 0
    assert [path for path in (*written, bank) if path.stat().st_mode & 0o077] == []


@posix_only
@pytest.mark.parametrize("room", [50_000, 900_000, 1_800_000])
def test_a_full_disk_is_one_line_and_the_same_command_finishes(tmp_path, exam, room):
    import resource

    command, expected = exam
    out = tmp_path / "run"
    process = start(
        *command, "--out", out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    _, messages = process.communicate()
    assert (
        process.returncode == 2 and "disk full" in messages.splitlines()[-1] and "Traceback" not in messages
    )
    assert run(*command, "--out", out) == 0 and tables(out) == expected


def test_a_second_writer_is_told_but_new_responses_are_accepted(tmp_path, capsys):
    out = score(tmp_path, honest_rows(2))
    with Store(out) as first, first.sole_writer():
        for command in (("score", "--out", out), ("forget", out, "--speaker", "p-h000")):
            assert run(*command) == 2 and "Another speechplag" in capsys.readouterr().err
        with Store(out) as second:
            assert add(second, [Response("posted", transcript=honest("posted"))]).new == 1
    assert run("score", "--out", out) == 0 and statuses(out)["posted"] == "clear"
