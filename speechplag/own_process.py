"""Tunes the processes that are speechplag's own. A program that imports speechplag is left as it is."""

import atexit
import gc
import os
from threading import Timer

_START_UP_SECONDS = 4


def tune_process() -> None:
    """Call this before numpy is imported."""
    # Idle BLAS threads otherwise spin for a while, on cores that others need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Search for cycles neither during start-up, whose objects nearly all stay, nor on exit.
    gc.disable()
    timer = Timer(_START_UP_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
