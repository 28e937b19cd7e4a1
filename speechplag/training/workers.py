"""Where the long steps of an evaluation run."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from speechplag.asr.settings import usable_cores
from speechplag.listening.processes import ProcessPool

#: With fewer responses, starting processes takes longer than they save.
FEWEST_FOR_PROCESSES = 1000
#: Each holds all the responses.
_MOST_PROCESSES = 4


@contextmanager
def workers_for(responses: int) -> Iterator[Executor]:
    """Processes for a large set, since most of the work holds the interpreter; else one thread."""
    count = min(usable_cores(), _MOST_PROCESSES) if responses >= FEWEST_FOR_PROCESSES else 1
    workers = ProcessPool(count, 1, time_limit=None) if count > 1 else ThreadPoolExecutor(1)
    try:
        yield workers
    finally:
        workers.shutdown(cancel_futures=True)
