"""Kills, a full disk and a second writer lose nothing."""

import random
import shutil
import sys
import time

import pytest

from speechplag import Response
from speechplag.run import Store, add
from tests.run.helpers import (
    BANK,
    SOURCES,
    honest,
    honest_rows,
    row,
    run,
    score,
    start,
    statuses,
    wait_until,
    write_rows,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def tables(out):
    return [(out / name).read_bytes() for name in ("results.csv", "features.csv")]


@pytest.fixture(scope="module")
def exam(tmp_path_factory):
    """A command, less its --out; the tables that it writes when left alone; and how long that takes."""
    folder = tmp_path_factory.mktemp("exam")
    rows = [*honest_rows(1100), *(row(id, text) for id, text in SOURCES.items())]
    rows += [row(id, honest("canned", 90)) for id in "abc"]
    command = ("score", write_rows(folder / "exam.csv", rows), "--sources", BANK)
    assert run(*command, "--out", folder / "warm") == 0
    process = start(*command, "--out", folder / "run")
    wait_until((folder / "run").exists)
    began = time.monotonic()
    wait_until((folder / "run/features.csv").exists)
    seconds = time.monotonic() - began
    process.communicate()
    return command, tables(folder / "run"), seconds


def test_twenty_kills_at_random_moments_lose_nothing(tmp_path, exam):
    command, expected, seconds = exam
    moments, kills, out = random.Random(20), 0, tmp_path / "run"
    while kills < 20:
        process = start(*command, "--out", out)
        wait_until(out.exists)
        time.sleep(moments.uniform(0, seconds))
        process.kill()
        process.communicate()
        kills += process.returncode != 0
        # Every other kill strikes a run that was killed before.
        if kills % 2 == 0 or process.returncode == 0:
            assert run(*command, "--out", out) == 0
            assert tables(out) == expected
            assert not list(out.glob("*.partial"))
            shutil.rmtree(out)


@posix_only
@pytest.mark.parametrize("room", [50_000, 1_200_000, 4_000_000])
def test_a_full_disk_is_one_line_and_the_same_command_finishes(tmp_path, exam, room):
    import resource

    command, expected, _ = exam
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
