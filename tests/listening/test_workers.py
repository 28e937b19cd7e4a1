"""Kills, interrupts, and workers that crash or hang lose nothing."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from speechplag import Response
from speechplag.asr import AsrSettings
from speechplag.listening import listen
from speechplag.listening.process import dismiss_idle_workers
from tests.run.helpers import (
    BANK,
    TINY,
    cache_entries,
    results,
    run,
    start,
    statuses,
    wait_until,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@posix_only
def test_a_kill_or_ctrl_c_while_listening_repeats_no_transcription(tmp_path, clip):
    recordings = [clip(f"in/{i:02}.wav", 1 + i % 10, 7 * (i // 10), 4) for i in range(16)]
    command = ("score", tmp_path / "in", "--sources", BANK, *TINY, "--out", tmp_path / "run")

    # Ctrl-C reaches the whole process group.
    process = start(*command, start_new_session=True)
    wait_until(lambda: any(child.num_threads() > 1 for child in psutil.Process(process.pid).children()))
    os.killpg(process.pid, signal.SIGINT)
    _, messages = process.communicate(timeout=60)
    # After an interrupt inside `exec`, as during imports, Python ends by the signal. A shell shows 130 too.
    assert process.returncode in (130, -signal.SIGINT)
    assert "same command" in messages and "Traceback" not in messages

    process = start(*command)
    wait_until(lambda: cache_entries(*recordings))
    process.kill()
    # The worker shares the pipe, so this also shows that it does not outlive its parent.
    process.communicate(timeout=60)
    finished = cache_entries(*recordings)
    assert process.returncode == -signal.SIGKILL and run(*command) == 0
    assert cache_entries(*recordings).items() >= finished.items()
    assert [bool(r["transcript"]) for r in results(tmp_path / "run").values()] == [True] * 16


def test_a_recording_that_crashes_the_worker_is_one_error_row(tmp_path, clip, crash_on_poison):
    for i, name in enumerate(["a", "poison", "b", "c"]):
        clip(f"in/{name}.wav", 1 + 2 * i, seconds=8)
    out = tmp_path / "run"
    dismiss_idle_workers()
    assert run("score", tmp_path / "in", "--sources", BANK, *TINY, "--out", out) == 1
    dismiss_idle_workers()
    assert statuses(out) == {"a": "clear", "b": "clear", "c": "clear", "poison": "error"}
    assert "crashed" in results(out)["poison"]["reason"]


@posix_only
def test_a_worker_that_hangs_is_replaced(clip, monkeypatch):
    dismiss_idle_workers()
    settings, others = AsrSettings("tiny.en"), set(psutil.Process().children())
    list(listen([Response("first", audio=clip("first.wav", 1, seconds=2))], settings))
    (worker,) = set(psutil.Process().children()) - others
    worker.suspend()
    monkeypatch.setattr("speechplag.listening.process.STALL_SECONDS", 1)
    heard = listen([Response("second", audio=clip("second.wav", 2, seconds=4))], settings)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(next, heard)
        wait_until(lambda: not worker.is_running())
        monkeypatch.undo()
        assert "describe" in second.result().text
    heard.close()


def test_a_recognizer_that_cannot_load_stops_the_call_and_blames_no_file(tmp_path, clip, capsys):
    (model := tmp_path / "model").mkdir()
    for name in ("config.json", "model.safetensors"):
        (model / name).write_text("{}")
    assert run("score", clip("a.wav", 1, seconds=1), "--asr-model", model, "--out", tmp_path / "run") == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "run/results.csv").exists()
