"""One listening process. It is kept for a minute after use, because starting takes seconds."""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from speechplag.asr import AsrSettings
from speechplag.errors import ModelError
from speechplag.io.cache import cache_folder
from speechplag.listening.encoding import heard_from_json
from speechplag.listening.jobs import Job, Report

_IDLE_SECONDS = 60
#: A worker that holds recordings and uses no processor time for this long is taken for dead.
STALL_SECONDS = 180
# Unlike multiprocessing, this never runs the user's own script again. Ctrl-C is for the parent to handle.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "import sys; sys.path[:] = sys.argv[2:]; from speechplag.listening.worker import main; main()"
)


class WorkerDied(Exception):
    """Its message is the cause."""


class Worker:
    def __init__(self, command: list[str], kind: object) -> None:
        self.kind = kind
        #: Jobs that were handed over and are not yet reported, by hash.
        self.holding: dict[str, Job] = {}
        self._asking = self._stalled = False
        self._last_sign = time.monotonic()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def await_request(self, report: Report) -> None:
        """Pass on what the worker hears, until it asks for a job."""
        assert self._process.stdout is not None
        while not self._asking:
            line = self._process.stdout.readline()
            if not line.endswith(b"\n"):
                raise WorkerDied("it stopped responding" if self._stalled else _cause(self._process.wait()))
            self._last_sign = time.monotonic()
            kind, _, text = line.decode().rstrip().partition(" ")
            if kind == "fault":
                raise ModelError(text)
            if kind == "crash":
                raise WorkerDied(text)
            if kind == "heard":
                heard = heard_from_json(text)
                del self.holding[heard.audio_hash]
                report(heard)
            self._asking = kind == "next"

    def answer(self, job: Job | None) -> None:
        """Hand over a job, or None to have the worker finish those it holds."""
        assert self._process.stdin is not None
        self._last_sign = time.monotonic()
        if job:
            self.holding[job.audio_hash] = job
        self._asking = False
        # If it has died, the next read says so.
        with suppress(OSError):
            self._process.stdin.write(json.dumps(job, default=str).encode() + b"\n")
            self._process.stdin.flush()

    def kill_if_stalled(self) -> None:
        if self.holding and time.monotonic() - self._last_sign > STALL_SECONDS:
            self._stalled = True
            self.kill()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.__exit__(None, None, None)
        self._process.wait()


def _cause(status: int) -> str:
    return signal.strsignal(-status) or f"signal {-status}" if status < 0 else f"exit status {status}"


_idle: dict[Worker, threading.Timer] = {}
_idle_lock = threading.Lock()


def hire(settings: AsrSettings, threads: int | None) -> Worker:
    """An idle worker that was started in just the same way, or a new one."""
    command = [sys.executable, "-P", "-c", _PROGRAM, json.dumps([asdict(settings), threads]), *sys.path]
    kind = (command, settings.signature, Path.cwd(), cache_folder(), os.getpid())
    with _idle_lock:
        for worker in _idle:
            if worker.kind == kind and worker.alive:
                _idle.pop(worker).cancel()
                return worker
    dismiss_idle_workers()
    return Worker(command, kind)


def release(worker: Worker) -> None:
    timer = threading.Timer(_IDLE_SECONDS, _dismiss, [worker])
    timer.daemon = True
    with _idle_lock:
        _idle[worker] = timer
    timer.start()


def _dismiss(worker: Worker) -> None:
    with _idle_lock:
        timer = _idle.pop(worker, None)
    if timer:
        timer.cancel()
        worker.close()


@atexit.register
def dismiss_idle_workers() -> None:
    """Give their memory back now."""
    for worker in list(_idle):
        _dismiss(worker)
