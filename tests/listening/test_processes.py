"""The executor behind listening, the server's decoding and its scoring."""

import os
import sys
import time
from contextlib import suppress

import psutil
import pytest

from speechplag.listening.processes import ProcessPool, WorkerDied
from tests.run.helpers import wait_until


def test_a_crash_costs_the_running_call_and_not_those_queued():
    with ProcessPool(1, 1, time_limit=60) as pool:
        first = pool.submit(os.getpid).result()
        crash = pool.submit(os._exit, 7)
        wait_until(lambda: crash.running() or crash.done())
        queued = pool.submit(os.getpid)
        with pytest.raises(WorkerDied, match="exit status 7"):
            crash.result()
        assert queued.result() != first


def test_an_expected_error_keeps_the_process_and_any_other_replaces_it(tmp_path):
    with ProcessPool(1, 1, time_limit=60) as pool:
        first = pool.submit(os.getpid).result()
        with pytest.raises(FileNotFoundError):
            pool.submit(os.stat, tmp_path / "absent").result()
        assert pool.submit(print, "a library's chatter", flush=True).result() is None
        assert pool.submit(os.getpid).result() == first
        with pytest.raises(WorkerDied, match="ZeroDivisionError"):
            pool.submit(divmod, 1, 0).result()
        assert not psutil.pid_exists(first)


def test_calls_share_a_process_and_shutdown_ends_them():
    with ProcessPool(1, 2, time_limit=None) as pool:
        endless = pool.submit(time.sleep, 1000)
        wait_until(endless.running)
        pid = pool.submit(os.getpid).result(timeout=60)
    assert isinstance(endless.exception(timeout=60), WorkerDied) and not psutil.pid_exists(pid)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_frozen_process_is_ended_by_the_time_limit():
    with ProcessPool(1, 1, time_limit=1) as pool:
        pid = None
        while pid is None:
            with suppress(WorkerDied):  # On a busy machine, starting may take longer than the limit.
                pid = pool.submit(os.getpid).result()
        psutil.Process(pid).suspend()
        with pytest.raises(WorkerDied, match="time limit"):
            pool.submit(os.getpid).result()
