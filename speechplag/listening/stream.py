"""The one loop: takes what it can from the cache, and keeps the workers fed with the rest."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sized
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from dataclasses import replace
from stat import S_ISREG
from typing import Any, cast

from speechplag.asr import AsrSettings
from speechplag.listening.pool import Pool, preload
from speechplag.listening.transcripts import TranscriptCache, file_hash
from speechplag.listening.worker import AudioFile
from speechplag.records import Heard, Response


def needs_listening(response: Response) -> bool:
    return response.audio is not None and response.heard is None and not response.error


def listen(
    responses: Iterable[Response],
    settings: AsrSettings,
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Generator[Response]:
    """Transcribe recordings and measure their delivery. Work starts at this call, not at the first result.

    Args:
        responses: Any number of them; only a few hundred are held at a time.
        settings: The recognizer to use. A recording that it has heard before comes from the cache.
        executor: Where to do the work, such as on a Dask cluster. The default is processes on this machine.
        workers: How many processes to start, or how many workers `executor` has.
        progress: Whether to show a progress bar.

    Returns:
        Each response again, in the order they finish, with `heard` set if it has a recording. One that is
        unreadable, or that crashes or stalls a worker, has `heard.error`. Close it to stop the work early.

    Raises:
        ModelError: The recognizer cannot be loaded, or the executor has broken down.
        OSError: The transcript cache cannot be written.
    """
    total = len(responses) if isinstance(responses, Sized) else None
    stream = _Stream(iter(responses), settings, executor, workers).run(total, progress)
    next(stream)
    return cast(Generator[Response], stream)


def prepare_to_listen(responses: Iterable[Response], settings: AsrSettings) -> None:
    """Have a worker load the recognizer now if the first of these recordings will need it."""
    first = next(filter(needs_listening, responses), None)
    if first and first.audio and first.audio.is_file():
        with suppress(OSError):
            if TranscriptCache(settings).get(file_hash(first.audio)) is None:
                preload(settings)


def _bar(total: int | None) -> Any:
    from tqdm import tqdm

    return tqdm(desc="Listening", total=total)


class _Stream:
    def __init__(
        self,
        responses: Iterator[Response],
        settings: AsrSettings,
        executor: Executor | None,
        workers: int | None,
    ) -> None:
        self._responses, self._more_to_come = responses, True
        self._cache = TranscriptCache(settings)
        self._pool = Pool(settings, self._cache, executor, workers)
        #: By hash, because one recording may be submitted several times.
        self._pending: dict[str, list[Response]] = {}
        self._ready: deque[Response] = deque()

    def run(self, total: int | None, progress: bool) -> Generator[Response | None]:
        """Yields None once, when the workers have started."""
        with closing(self._pool), _bar(total) if progress else nullcontext() as bar:
            self._top_up()
            yield None
            while self._ready or self._pending:
                for heard in self._pool.collect(block=not self._ready):
                    self._ready += (replace(r, heard=heard) for r in self._pending.pop(heard.audio_hash))
                while self._ready:
                    if bar is not None:
                        bar.update()
                    yield self._ready.popleft()
                self._top_up()

    def _top_up(self) -> None:
        recordings: list[AudioFile] = []
        while self._more_to_come and max(len(self._pending), len(self._ready)) < self._pool.max_pending:
            response = next(self._responses, None)
            if response is None:
                self._more_to_come = False
            elif not needs_listening(response):
                self._ready.append(response)
            elif recording := self._admit(response):
                recordings.append(recording)
        self._pool.add(recordings, more_to_come=self._more_to_come)

    def _admit(self, response: Response) -> AudioFile | None:
        """Make a response ready or pending, and return its recording if a worker must hear it."""
        assert response.audio is not None
        path = response.audio.absolute()
        try:
            status = path.stat()
            if not S_ISREG(status.st_mode):
                raise OSError("it is not an ordinary file")
            audio_hash = file_hash(path)
        except OSError as error:
            reason = f"the file cannot be read ({error.strerror or error})"
            self._ready.append(replace(response, heard=Heard(error=reason)))
            return None
        if audio_hash in self._pending:
            self._pending[audio_hash].append(response)
        elif heard := self._cache.get(audio_hash):
            self._ready.append(replace(response, heard=heard))
        else:
            self._pending[audio_hash] = [response]
            return AudioFile(audio_hash, path, status.st_size)
        return None
