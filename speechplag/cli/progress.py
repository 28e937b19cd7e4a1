"""A progress bar for each stage of a long command."""

import sys
from threading import RLock
from typing import Any

# tqdm's own lock is for several processes, and starts a Python of its own to look after it.
_LOCK = RLock()


class ProgressBars:
    """A `run.progress.Progress`. In a log it appears only for slow stages, and then seldom."""

    def __init__(self) -> None:
        self._stage = ""
        self._bar: Any = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if stage != self._stage:
            self.close()
            tqdm.set_lock(_LOCK)
            pause = 0.1 if sys.stderr.isatty() else 10
            self._stage = stage
            self._bar = tqdm(
                desc=stage, total=total, unit=" responses", mininterval=pause, delay=pause * (pause > 1)
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
