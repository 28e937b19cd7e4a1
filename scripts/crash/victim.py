"""Runs a speechplag command in a forked process, which starts at once because all is imported."""

import os
import select
import signal
import sqlite3
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from speechplag.cli import main

_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.truncate"}
_WRITING = os.O_WRONLY | os.O_RDWR


class Victim:
    """One command in a process group of its own. Its output is appended to `log`.

    A step is a change to a file or a commit. With `last_step`, it is killed just before that one, which finds
    the narrow gaps that a kill at a random time seldom hits.
    """

    def __init__(self, command: Sequence[object], log: Path, last_step: int | None = None) -> None:
        self._count_file, self._began = log.with_suffix(".steps"), time.monotonic()
        self._last_step, self._steps = last_step, 0
        sys.stdout.flush()
        # The pipe closes when it ends, so waiting for that takes no polling.
        self._ended, held = os.pipe()
        self._pid = os.fork()
        if self._pid == 0:
            self._run(list(map(str, command)), log)
        os.close(held)
        with suppress(OSError):
            os.setpgid(self._pid, self._pid)

    def is_alive(self) -> bool:
        # It is left unreaped, so that its number cannot pass to another process before `kill`.
        return os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None

    def wait(self, seconds: float) -> int:
        """Its exit status. After `seconds` it is killed, and the status is negative."""
        try:
            select.select([self._ended], [], [], max(0, self._began + seconds - time.monotonic()))
        finally:  # Ctrl-C does not reach its group.
            status = self.kill()
        return status

    def kill(self) -> int:
        """Kill it with all its workers."""
        self.seconds = time.monotonic() - self._began
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        os.close(self._ended)
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])

    @property
    def steps(self) -> int:
        """How many it took, if it ran to its end."""
        return int(self._count_file.read_text())

    def _run(self, arguments: list[str], log: Path) -> None:
        status = 3
        try:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
            os.dup2(output, 1)
            os.dup2(output, 2)
            self._watch_steps()
            status = main(arguments)
            sys.stdout.flush()
            self._last_step = None
            self._count_file.write_text(str(self._steps))
        finally:
            os._exit(status)

    def _watch_steps(self) -> None:
        plain_connect = sqlite3.connect

        def on_event(event: str, details: tuple[Any, ...]) -> None:
            if event in _CHANGES or (event == "open" and details[2] & _WRITING):
                self._step()

        def connect(*arguments: Any, **options: Any) -> sqlite3.Connection:
            db = plain_connect(*arguments, **options)

            def on_statement(statement: str) -> None:
                if statement == "COMMIT" or not (db.in_transaction or statement.startswith(("SELECT", "--"))):
                    self._step()

            db.set_trace_callback(on_statement)
            return db

        sys.addaudithook(on_event)
        sqlite3.connect = connect

    def _step(self) -> None:
        self._steps += 1
        if self._steps == self._last_step:
            os.killpg(0, signal.SIGKILL)
