"""Tunes Python's garbage collector, in the processes that are speechplag's own."""

import atexit
import gc
from threading import Timer

_START_UP_SECONDS = 2


def skip_needless_collections() -> None:
    """Search for cycles neither during start-up, whose objects nearly all stay, nor on exit."""
    gc.disable()
    timer = Timer(_START_UP_SECONDS, gc.enable)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
