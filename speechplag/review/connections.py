"""How many requests at once share one run's store."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

from speechplag.run import Store

_CHEAP_SECONDS = 0.004
_KEPT_FOR_TIMES_ITS_COST = 100


class ConnectionPool:
    """Lends a connection to each request."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._idle: LifoQueue[Store] = LifoQueue()
        self._cache: dict[Callable[[Store], Any], tuple[float, Any]] = {}

    @contextmanager
    def borrowed(self) -> Iterator[Store]:
        try:
            store = self._idle.get_nowait()
        except Empty:
            store = Store(self.folder)
        try:
            yield store
        finally:
            self._idle.put(store)

    def cached[Value](self, figure: Callable[[Store], Value], store: Store) -> Value:
        """A figure over the whole run: exact while that is cheap, and in a large run some seconds old."""
        expires, value = self._cache.get(figure, (0.0, None))
        if time.monotonic() < expires:
            return value
        if expires:
            # Others use the old value meanwhile.
            self._cache[figure] = (time.monotonic() + 1, value)
        started = time.thread_time()
        value = figure(store)
        cost = time.thread_time() - started
        expires = time.monotonic() + cost * _KEPT_FOR_TIMES_ITS_COST if cost > _CHEAP_SECONDS else 0.0
        self._cache[figure] = (expires, value)
        return value

    def drop_cached(self) -> None:
        self._cache.clear()

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()
