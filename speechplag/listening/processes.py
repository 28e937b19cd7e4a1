"""The package's child processes: an `Executor` that outlives their crashes and ends calls that hang.

loky, pebble and the standard library run one call at a time in a process, which would leave a recognizer's
cores idle between calls, and their workers outlive a parent that is killed.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any

from speechplag.errors import SpeechplagError
from speechplag.own_process import tune_process

# Unlike multiprocessing, this never runs the user's own script again. Ctrl-C is for the parent to handle.
_PROGRAM = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "import sys; sys.path[:] = sys.argv[2:]; from speechplag.listening.processes import _serve; _serve()"
)
_reply: ContextVar[Callable[[str, object], None]] = ContextVar("reply")


class WorkerDied(Exception):
    """The process ended during a call. The message is the cause."""


class ProcessPool(Executor):
    """Runs `threads` calls at once in each of `processes` processes, which start when first needed.

    A call passes on `SpeechplagError` and `OSError`. Any other exception, a crash, or taking more than
    `time_limit` seconds ends its process: the calls running there raise `WorkerDied`, and those that were
    queued get a new process. `nice` lowers the processes' priority.
    """

    def __init__(self, processes: int, threads: int, *, time_limit: float | None, nice: int = 0) -> None:
        self._time_limit, self._nice = time_limit, nice
        self._children: dict[int, _Child] = {}
        self._lock, self._closed = Lock(), False
        #: A process's number, once for each call that it has room for.
        self._free: SimpleQueue[int] = SimpleQueue()
        for slot in range(processes * threads):
            self._free.put(slot % processes)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        Thread(target=self._run, args=(future, (function, args, kwargs)), daemon=True).start()
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Kill the processes, whatever the arguments. Unfinished calls raise `WorkerDied`."""
        with self._lock:
            self._closed = True
        for child in self._children.values():
            child.kill("it was shut down")

    def _run(self, future: Future[Any], call: object) -> None:
        number = self._free.get()
        try:
            if future.set_running_or_notify_cancel():
                future.set_result(self._child(number).call(call, self._time_limit))
        except Exception as error:
            future.set_exception(error)
        finally:
            self._free.put(number)

    def _child(self, number: int) -> _Child:
        with self._lock:
            if self._closed:
                raise WorkerDied("it was shut down")
            if number not in self._children or self._children[number].cause_of_death:
                self._children[number] = _Child(self._nice)
            return self._children[number]


class _Child:
    """The parent's end of one process."""

    def __init__(self, nice: int) -> None:
        command = [sys.executable, "-P", "-c", _PROGRAM, str(nice), *map(str, sys.path)]
        self._process: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.cause_of_death = ""
        self._ids, self._sending = count(), Lock()
        self._replies: dict[int, SimpleQueue[tuple[str, Any]]] = {}
        Thread(target=self._read, daemon=True).start()

    def call(self, call: object, time_limit: float | None) -> Any:
        id = next(self._ids)
        self._replies[id] = SimpleQueue()
        # The pipe is broken or closed only if the process has died, which `_read` reports.
        with self._sending, suppress(OSError, ValueError):
            self._process.stdin.write(pickle.dumps((id, call)))
            self._process.stdin.flush()
        try:
            while not self.cause_of_death:
                kind, value = self._replies[id].get(timeout=time_limit)
                if kind == "result":
                    return value
                if kind == "error":
                    raise value
                if kind == "crash":
                    self.kill(value)
                if kind == "time limit":
                    time_limit = value
        except Empty:
            self.kill("it passed its time limit")
        finally:
            del self._replies[id]
        raise WorkerDied(self.cause_of_death)

    def kill(self, cause: str) -> None:
        self.cause_of_death = self.cause_of_death or cause
        self._process.kill()
        self._process.wait()

    def _read(self) -> None:
        with suppress(Exception), self._process:
            while True:
                id, kind, value = pickle.load(self._process.stdout)
                if replies := self._replies.get(id):
                    replies.put((kind, value))
        status = self._process.wait()
        self.kill((status < 0 and signal.strsignal(-status)) or f"exit status {status}")
        for replies in list(self._replies.values()):
            replies.put(("died", None))


def set_time_limit(seconds: float | None) -> None:
    """Give the running call this long from now, or no limit. Outside a `ProcessPool` it does nothing."""
    if reply := _reply.get(None):
        reply("time limit", seconds)


def _serve() -> None:
    """The child's program."""
    tune_process()
    # The pipes move off the standard streams, where any library may print.
    calls, replies, sending = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), Lock()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(int(sys.argv[1]))

    def run(id: int, call: Any) -> None:
        def reply(kind: str, value: object) -> None:
            with sending, suppress(OSError):
                replies.write(pickle.dumps((id, kind, value)))
                replies.flush()

        _reply.set(reply)
        function, args, kwargs = call
        try:
            reply("result", function(*args, **kwargs))
        except (SpeechplagError, OSError) as error:
            reply("error", error)
        except BaseException as error:
            reply("crash", " ".join(f"{type(error).__name__}: {error}".split()))

    try:
        while True:
            Thread(target=run, args=pickle.load(calls), daemon=True).start()
    except EOFError, pickle.UnpicklingError:
        # The pipe closes however the parent ends, so a worker never outlives it.
        os._exit(0)
