"""A command on one recording loads nothing twice, and nothing that it does not need."""

import subprocess
import sys

import psutil

from speechplag.listening.pool import stop_idle_workers
from speechplag.listening.processes import _Child
from tests.run.helpers import BANK, TINY, run, statuses

SEARCH = """
import sys
from speechplag import Detector
text = "the old lighthouse keeper climbed the spiral stairs every evening to trim the great lamp's wick " * 2
print(Detector({"a": text}, scripted=False).check_text(text).passages[0].source, *sys.modules)
"""


def modules_after(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    return done.stdout.split()


def test_cached_kernels_load_without_numbas_compiler_or_scipy():
    for _ in range(2):  # The first call may have to compile.
        source, *modules = modules_after(SEARCH)
    assert source == "a" and not {"numba.np.linalg", "scipy.linalg"} & set(modules)


def test_a_worker_imports_none_of_the_slow_libraries():
    program = "import sys, speechplag.listening.worker as w; w.import_libraries(); print(*sys.modules)"
    modules = set(modules_after(program))
    assert "av" in modules and not {"librosa", "pydantic", "scipy.signal", "torch"} & modules


def test_the_worker_that_starts_early_is_the_one_that_listens(tmp_path, clip, monkeypatch):
    started, start = [], _Child.__init__

    def note_start(child, *arguments):
        start(child, *arguments)
        started.append(child._process.pid)

    monkeypatch.setattr(_Child, "__init__", note_start)
    stop_idle_workers()
    for name in "ab":
        assert (
            run(
                "score", clip(f"{name}.wav", 1, seconds=8), "--sources", BANK, *TINY, "--out", tmp_path / name
            )
            == 0
        )
        assert statuses(tmp_path / name) == {name: "clear"}
    assert len(started) == 1 and psutil.pid_exists(started[0])
