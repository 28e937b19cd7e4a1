"""Decodes recordings for the server, in other processes.

Decoding takes and frees the interpreter's lock for each frame, so in a thread it would stall every page.
"""

from collections import OrderedDict
from concurrent.futures import Future
from pathlib import Path
from threading import Lock

from speechplag.errors import AudioError
from speechplag.listening.processes import ProcessPool, WorkerDied
from speechplag.review.playback import UNDECODABLE, Playback, playback

_PROCESSES = 2
_KEPT = 20


class Decoder:
    def __init__(self) -> None:
        self._pool = ProcessPool(_PROCESSES, threads=1, time_limit=180, nice=5)
        self._lock = Lock()
        #: A page asks for the sound and the waveform at once, and for the sound again as it seeks.
        self._recent: OrderedDict[object, Future[Playback]] = OrderedDict()

    def start(self) -> None:
        """Have the processes import the decoder now."""
        for _ in range(_PROCESSES):
            self._pool.submit(callable, playback)

    def playback(self, path: Path, audio_hash: str) -> Playback:
        key = (path, audio_hash, path.is_file() and (path.stat().st_mtime_ns, path.stat().st_size))
        with self._lock:
            future = self._recent.pop(key, None) or self._pool.submit(playback, path, audio_hash)
            self._recent[key] = future
            if len(self._recent) > _KEPT:
                self._recent.popitem(last=False)
        try:
            return future.result()
        except WorkerDied as error:
            with self._lock:
                self._recent.pop(key, None)
            raise AudioError(UNDECODABLE) from error

    def close(self) -> None:
        self._pool.shutdown()
