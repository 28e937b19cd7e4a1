"""Hands recordings to the workers of any `Executor`, and finds the one at fault when a worker crashes."""

import atexit
import os
import sys
from collections import deque
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from functools import lru_cache
from math import ceil
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Lock, Timer

from speechplag.asr.settings import AsrSettings, batches_in_flight, usable_cores
from speechplag.errors import ModelError, SpeechplagError
from speechplag.io.cache import cache_folder
from speechplag.listening.processes import ProcessPool, WorkerDied
from speechplag.listening.transcripts import TranscriptCache
from speechplag.listening.worker import BASE_TIME_LIMIT, AudioFile, import_libraries, transcribe
from speechplag.records import Heard
from speechplag.version import __version__

#: Whole batches of windows, and few enough that results come every few seconds.
_RECORDINGS_PER_TASK = 12
#: A task holds no more than this, unless one recording does. Dask warns of tasks from 10 MB.
_BYTES_PER_LOCAL_TASK, _BYTES_PER_SENT_TASK = 32_000_000, 9_000_000
#: One recognizer gains little from more threads than this, and each costs its memory.
_THREADS_PER_WORKER = 8
#: Starting another worker pays only with this many recordings for it.
_RECORDINGS_PER_WORKER = 64
#: Workers are kept this long for their next use, because starting takes seconds.
_IDLE_SECONDS = 60
#: Set by a command that listens only once. Its workers then end while it finishes the rest of its work.
last_use = Event()


class Pool:
    """Gives one result for each recording that is added. With no `executor`, it uses processes of its own.

    Results go into `cache` the moment they arrive, even while the caller is busy.
    """

    def __init__(
        self, settings: AsrSettings, cache: TranscriptCache, executor: Executor | None, workers: int | None
    ) -> None:
        self._settings, self._cache, self._executor = settings, cache, executor
        self._is_local, self._asked_for = executor is None, workers
        cores = usable_cores()
        self._workers = workers or (max(1, cores // _THREADS_PER_WORKER) if self._is_local else cores)
        # A local task holds only paths, so enough can wait to outlast a caller that is busy.
        self._max_tasks = self._workers * (20 if self._is_local else 2)
        #: How many unfinished recordings keep all workers busy.
        self.max_pending = (self._max_tasks + 1) * _RECORDINGS_PER_TASK
        self._task_size, self._planned = _RECORDINGS_PER_TASK, False
        self._threads: int | None = None
        self._queued: deque[AudioFile] = deque()
        #: Those whose task failed. Each runs alone, so that a crash is put down to the right recording.
        self._suspects: deque[AudioFile] = deque()
        self._on_trial = False
        self._tasks: dict[Future[list[Heard]], list[AudioFile]] = {}
        self._finished: SimpleQueue[tuple[Future[list[Heard]], Exception | None]] = SimpleQueue()

    def add(self, recordings: list[AudioFile], *, more_to_come: bool) -> None:
        """Queue recordings, and start the tasks that there is room for. Call it again after `collect`."""
        if recordings and not self._planned:
            self._plan(len(recordings), more_to_come)
        self._queued += recordings
        if self._suspects or (self._on_trial and self._tasks):
            if not self._tasks:
                self._on_trial = True
                self._start(self._suspects, 1)
            return
        self._on_trial = False
        # Waiting for a full task makes batches depend on the input's order alone, so that results repeat.
        fewest = self._task_size if more_to_come else 1
        while len(self._queued) >= fewest and len(self._tasks) < self._max_tasks:
            self._start(self._queued, self._task_size)

    def collect(self, *, block: bool) -> list[Heard]:
        """The results of the next task to end, if any. Raises what stops all listening."""
        try:
            # Without a timeout, Ctrl-C would not get through on Windows.
            task, error = self._finished.get(block, timeout=0.5)
        except Empty:
            return []
        recordings = self._tasks.pop(task)
        if error is None:
            return task.result()
        if isinstance(error, SpeechplagError | OSError):
            raise error
        cause = str(error) if isinstance(error, WorkerDied) else type(error).__name__
        if isinstance(error, BrokenExecutor | CancelledError | ImportError):
            raise ModelError(f"the workers cannot go on ({cause}: {error})") from error
        if not self._on_trial:
            self._suspects += recordings
            return []
        # If a worker fails with no recording at all, no file is to blame.
        if self._submit([]).exception():
            raise ModelError(f"the recognizer cannot start ({cause})") from error
        reason = f"the recognizer crashed twice on this recording ({cause})"
        return [Heard(audio_hash=recordings[0].audio_hash, error=reason)]

    def close(self) -> None:
        for task in self._tasks.copy():
            task.cancel()
        if self._is_local and isinstance(self._executor, ProcessPool):
            if self._tasks:
                self._executor.shutdown()
            else:
                _release(self._executor, self._settings, self._workers, keep=not last_use.is_set())

    def _plan(self, recordings: int, more_to_come: bool) -> None:
        """Share out the work by how many recordings came first."""
        self._planned = True
        if self._is_local:
            useful = recordings if self._asked_for else 1 + recordings // _RECORDINGS_PER_WORKER
            self._workers = min(self._workers, useful)
            self._threads = max(1, usable_cores() // self._workers)
            self._executor = _acquire(self._settings, self._workers)
        if not more_to_come:
            self._task_size = min(_RECORDINGS_PER_TASK, ceil(recordings / self._workers))

    def _start(self, queue: deque[AudioFile], size: int) -> None:
        room = _BYTES_PER_LOCAL_TASK if self._is_local else _BYTES_PER_SENT_TASK
        recordings = [queue.popleft()]
        while queue and len(recordings) < size and sum(r.size for r in recordings) + queue[0].size <= room:
            recordings.append(queue.popleft())
        task = self._submit(recordings if self._is_local else [r.with_data() for r in recordings])
        self._tasks[task] = recordings
        task.add_done_callback(self._finish)

    def _submit(self, recordings: list[AudioFile]) -> Future[list[Heard]]:
        assert self._executor is not None
        task = transcribe if self._is_local else _transcribe_in_child
        return self._executor.submit(task, recordings, self._settings, self._threads, __version__)

    def _finish(self, task: Future[list[Heard]]) -> None:
        try:
            for heard in task.result():
                self._cache.put(heard)
            self._finished.put((task, None))
        except Exception as error:
            self._finished.put((task, error))


#: Local workers that wait for more work, with what they were started for, and the timer that ends them.
_idle: dict[ProcessPool, tuple[object, Timer]] = {}
_idle_lock, _child_lock = Lock(), Lock()


def _transcribe_in_child(
    recordings: list[AudioFile], settings: AsrSettings, threads: int | None, version: str
) -> list[Heard]:
    """The task for other executors: they cannot stop a call that hangs, but its process can be ended."""
    with _child_lock:
        child = _child_of(os.getpid(), cache_folder())
    return child.submit(transcribe, recordings, settings, threads, version).result()


@lru_cache
def _child_of(pid: int, cache: Path) -> ProcessPool:
    """One for all tasks in a process. The arguments keep it from a fork, and from another cache."""
    return _new_processes(1)


def preload(settings: AsrSettings | None) -> None:
    """Have a local worker load the recognizer for the next `Pool` to find, or only its libraries."""
    if _idle and not settings:
        return
    processes = _acquire(settings, 1)
    if settings:
        processes.submit(transcribe, [], settings, usable_cores(), __version__)
    else:
        processes.submit(import_libraries)
    _release(processes, settings, 1, keep=True)


def _purpose(settings: AsrSettings | None, workers: int) -> object:
    signature = settings and settings.signature
    return settings, signature, workers, Path.cwd(), cache_folder(), list(sys.path), os.getpid()


def _acquire(settings: AsrSettings | None, workers: int) -> ProcessPool:
    wanted = _purpose(settings, workers), _purpose(None, workers)
    with _idle_lock:
        for processes, (purpose, timer) in _idle.items():
            if purpose in wanted:
                timer.cancel()
                del _idle[processes]
                return processes
    stop_idle_workers()
    return _new_processes(workers)


def _new_processes(workers: int) -> ProcessPool:
    # While one task is decoded or measured, the others keep the recognizer fed.
    return ProcessPool(workers, batches_in_flight(usable_cores() // workers), time_limit=BASE_TIME_LIMIT)


def _release(processes: ProcessPool, settings: AsrSettings | None, workers: int, *, keep: bool) -> None:
    timer = Timer(_IDLE_SECONDS if keep else 0, stop_idle_workers, [processes])
    timer.daemon = True
    with _idle_lock:
        _idle[processes] = _purpose(settings, workers), timer
    timer.start()


@atexit.register
def stop_idle_workers(*chosen: ProcessPool) -> None:
    """Give back the memory of these idle workers, or of all."""
    with _idle_lock:
        for processes in _idle.keys() & (chosen or _idle):
            _idle.pop(processes)[1].cancel()
            processes.shutdown()
