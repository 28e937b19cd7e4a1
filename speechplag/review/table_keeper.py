"""Keeps results.csv and the run's other tables up to date while people decide."""

import logging
import time
from collections.abc import Callable
from threading import Event, Thread

from speechplag.errors import SpeechplagError
from speechplag.listening.processes import WorkerDied
from speechplag.review.connections import ConnectionPool
from speechplag.run import export
from speechplag.run.steps.tables import are_stale
from speechplag.run.store import jobs

_POLL_SECONDS = 2
#: A large run's tables are written less often, so that this takes a small share of the machine.
_REST_FOR_TIMES_ITS_COST = 4


class TableKeeper:
    """`write` rewrites the tables in another process, where that cannot stall the pages."""

    def __init__(self, connections: ConnectionPool, write: Callable[[], object]) -> None:
        self._connections, self._write = connections, write
        self._stopping, self._complaint = Event(), ""

    def start(self) -> None:
        Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def write_what_is_left(self) -> None:
        """Write in this process, for when the other has been stopped."""
        with self._connections.borrowed() as store:
            try:
                if not store.read_only and are_stale(store):
                    export(store)
            except SpeechplagError as error:
                logging.warning("%s", error)

    def _watch(self) -> None:
        cost = 0.0
        while not self._stopping.wait(_POLL_SECONDS + cost * _REST_FOR_TIMES_ITS_COST):
            started = time.monotonic()
            try:
                if self._is_due():
                    self._write()
                    self._complaint = ""
            except (SpeechplagError, OSError, WorkerDied) as error:
                # A table may stay open in Excel for hours, and is tried again all that time.
                if str(error) != self._complaint and not self._stopping.is_set():
                    logging.warning("The run's tables are out of date: %s", error)
                self._complaint = str(error)
            cost = time.monotonic() - started

    def _is_due(self) -> bool:
        with self._connections.borrowed() as store:
            # A job writes the tables itself when it ends.
            return not store.read_only and are_stale(store) and not jobs.waiting(store)
