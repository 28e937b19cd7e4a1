"""The task that a worker runs, on this machine or another: decode, recognize, measure delivery."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from speechplag import asr
from speechplag.errors import AudioError, ModelError
from speechplag.io.cache import temporary_folder
from speechplag.listening.processes import set_time_limit
from speechplag.records import Heard
from speechplag.version import __version__

if TYPE_CHECKING:
    from speechplag.channels import Channel, Samples

#: A task may take this long, and more for each second of its recordings: many times what any engine needs.
BASE_TIME_LIMIT = 180
_SMALL_MODEL_FACTOR, _LARGE_MODEL_FACTOR = 2, 20

#: Tasks feed the recognizer in turn, so that the first is done early and not all of them late.
_feeding = Lock()
_importing = Lock()


class AudioFile(NamedTuple):
    audio_hash: str
    path: Path
    size: int
    #: The file's bytes, or why they cannot be read, for a worker that may not share our disk.
    data: bytes | OSError | None = None

    def with_data(self) -> AudioFile:
        try:
            return self._replace(data=self.path.read_bytes())
        except OSError as error:
            return self._replace(data=error)


def import_libraries() -> None:
    """Import what every recognizer needs. Python can fail when two threads import one library at once."""
    with _importing:
        for module in ("speechplag.listening.channels", "av"):
            import_module(module)


def transcribe(
    recordings: Sequence[AudioFile], settings: asr.AsrSettings, threads: int | None, version: str
) -> list[Heard]:
    """A result for each recording, in any order. Tasks that run at once share one recognizer."""
    import_libraries()
    from speechplag.audio import SAMPLE_RATE
    from speechplag.features.delivery import warm_up
    from speechplag.listening.channels import join_channels

    if version != __version__:
        raise ModelError(f"a worker has speechplag {__version__}; install {version} on every worker")
    factor = _SMALL_MODEL_FACTOR if settings.model.startswith(("tiny", "base")) else _LARGE_MODEL_FACTOR
    results: list[Heard] = []
    #: How many channels each recording has.
    widths: dict[str, int] = {}

    def decoded() -> Iterator[tuple[tuple[str, Channel], Samples]]:
        seconds = 0.0
        for recording in recordings:
            try:
                channels = _decode(recording)
            except AudioError as error:
                results.append(Heard(audio_hash=recording.audio_hash, error=str(error)))
                continue
            widths[recording.audio_hash] = len(channels)
            seconds += sum(len(channel.samples) for channel in channels) / SAMPLE_RATE
            set_time_limit(BASE_TIME_LIMIT + factor * seconds)
            yield from (((recording.audio_hash, channel), channel.samples) for channel in channels)
        turn.close()
        if widths:
            # Now, because loading librosa would hold up decoding, but leaves the encoder alone.
            side_thread.submit(warm_up)

    set_time_limit(None)  # Neither waiting for a turn nor downloading the model counts.
    with ExitStack() as turn:
        turn.enter_context(_feeding)
        recognizer, side_thread = _load(settings, threads)
        set_time_limit(BASE_TIME_LIMIT)
        measuring: dict[str, Future[Heard]] = {}
        parts = []
        for (audio_hash, channel), heard in recognizer.recognize(decoded()):
            parts.append((channel, heard))
            if len(parts) == widths[audio_hash]:
                # The recognizer never waits for delivery to be measured.
                measuring[audio_hash], parts = side_thread.submit(join_channels, parts), []
    return results + [replace(task.result(), audio_hash=audio_hash) for audio_hash, task in measuring.items()]


@lru_cache(maxsize=1)
def _load(settings: asr.AsrSettings, threads: int | None) -> tuple[asr.Recognizer, ThreadPoolExecutor]:
    # The recognizer takes Python's lock back thousands of times a second, and would wait 5 ms each time.
    sys.setswitchinterval(0.0002)
    return asr.Recognizer(settings, threads), ThreadPoolExecutor(1)


def _decode(recording: AudioFile) -> list[Channel]:
    from speechplag.audio import load_channels

    if recording.data is None:
        return load_channels(recording.path)
    if isinstance(recording.data, OSError):
        raise AudioError(f"the file cannot be read ({recording.data.strerror})")
    with temporary_folder() as folder:
        (copy := folder / recording.path.name).write_bytes(recording.data)
        return load_channels(copy)
