"""Kills, interrupts, and workers that crash or hang lose nothing."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from speechplag import Response
from speechplag.asr import AsrSettings
from speechplag.errors import ModelError
from speechplag.listening import listen, worker
from speechplag.listening.pool import stop_idle_workers
from speechplag.version import __version__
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


@pytest.fixture
def in_workers(tmp_path, monkeypatch):
    """Has the workers started from now on run some code first."""

    def install(code):
        (tmp_path / "sitecustomize.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))
        stop_idle_workers()

    yield install
    stop_idle_workers()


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
    stop_idle_workers()
    assert run("score", tmp_path / "in", "--sources", BANK, *TINY, "--out", out) == 1
    stop_idle_workers()
    assert statuses(out) == {"a": "clear", "b": "clear", "c": "clear", "poison": "error"}
    assert "crashed" in results(out)["poison"]["reason"]


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)], ids=["own processes", "any executor"])
def test_a_recording_that_stalls_the_worker_costs_only_itself(clip, in_workers, executor):
    in_workers(
        "import time, speechplag.listening.worker as worker\n"
        "decode = worker._decode\n"
        "def stall(recording):\n"
        "    if recording.path.name == 'poison.wav':\n"
        "        worker.set_time_limit(0.2)\n"
        "        time.sleep(1000)\n"
        "    return decode(recording)\n"
        "worker._decode = stall\n"
    )
    responses = [Response(name, audio=clip(f"{name}.wav", 2, seconds=4)) for name in ("poison", "sound")]
    done = {r.id: r for r in listen(responses, AsrSettings("tiny.en"), executor=executor, workers=1)}
    assert "time limit" in done["poison"].heard.error and "describe" in done["sound"].text


def test_the_time_limit_grows_with_a_recordings_length(clip, monkeypatch):
    limits = []
    monkeypatch.setattr("speechplag.listening.worker.set_time_limit", limits.append)
    for seconds in (2, 6):
        recording = worker.AudioFile("a", clip("a.wav", 2, seconds=seconds), 0)
        assert worker.transcribe([recording], AsrSettings("tiny.en"), 1, __version__)[0].text
    assert limits == [None, 180, 184, None, 180, 192]


def test_tasks_that_are_sent_stay_under_dasks_limit(tmp_path):
    sizes = []

    class Recording(ThreadPoolExecutor):
        def submit(self, task, recordings, *rest):
            sizes.append(sum(len(recording.data) for recording in recordings))
            return super().submit(task, recordings, *rest)

    responses = [Response(str(i), audio=tmp_path / f"{i}.wav") for i in range(5)]
    for i, response in enumerate(responses):
        response.audio.write_bytes(bytes(4_000_000 + i))
    with Recording(1) as executor:
        assert len(list(listen(responses, AsrSettings("tiny.en"), executor=executor, workers=1))) == 5
    assert len(sizes) == 3 and max(sizes) < 10_000_000


def test_a_worker_that_dies_as_it_starts_blames_no_file(clip, in_workers):
    in_workers("import os; os._exit(3)")
    with pytest.raises(ModelError, match=r"cannot start \(exit status 3"):
        list(listen([Response("a", audio=clip("a.wav", 1, seconds=1))], AsrSettings("tiny.en")))


def test_a_warm_worker_is_used_again_and_caches_while_the_caller_is_busy(clip):
    stop_idle_workers()
    others, workers = set(psutil.Process().children()), []
    for name in ("first.wav", "second.wav"):
        path = clip(name, 2, seconds=3)
        stream = listen([Response(name, audio=path)], AsrSettings("tiny.en"))
        wait_until(partial(cache_entries, path))
        assert len(list(stream)) == 1
        workers.append(set(psutil.Process().children()) - others)
    assert len(workers[0]) == 1 and workers[0] == workers[1]


def test_a_recognizer_that_cannot_load_stops_the_call_and_blames_no_file(tmp_path, clip, capsys):
    (model := tmp_path / "model").mkdir()
    for name in ("config.json", "model.safetensors"):
        (model / name).write_text("{}")
    assert run("score", clip("a.wav", 1, seconds=1), "--asr-model", model, "--out", tmp_path / "run") == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "run/results.csv").exists()
