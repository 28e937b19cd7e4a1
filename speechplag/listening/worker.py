"""The task that a worker runs, on this machine or another: decode, recognize, measure delivery."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from speechplag import asr
from speechplag.errors import AudioError, ModelError
from speechplag.listening.processes import set_time_limit
from speechplag.records import Heard
from speechplag.version import __version__

if TYPE_CHECKING:
    from speechplag.audio import Samples

#: A task may take this long, and more for each second of its recordings: many times what any engine needs.
BASE_TIME_LIMIT = 180
_SMALL_MODEL_FACTOR, _LARGE_MODEL_FACTOR = 2, 20

#: Tasks feed the recognizer in turn, so that the first is done early and not all of them late.
_feeding = Lock()


class AudioFile(NamedTuple):
    audio_hash: str
    path: Path
    size: int
    #: The file's bytes, or why they cannot be read, for a worker that may not share our disk.
    data: bytes | OSError | None = None

    def with_data(self) -> "AudioFile":
        try:
            return self._replace(data=self.path.read_bytes())
        except OSError as error:
            return self._replace(data=error)


def transcribe(
    recordings: Sequence[AudioFile], settings: asr.AsrSettings, threads: int | None, version: str
) -> list[Heard]:
    """A result for each recording, in any order. Tasks that run at once share one recognizer."""
    from speechplag.audio import SAMPLE_RATE
    from speechplag.features.delivery import measure_delivery

    if version != __version__:
        raise ModelError(f"a worker has speechplag {__version__}; install {version} on every worker")
    factor = _SMALL_MODEL_FACTOR if settings.model.startswith(("tiny", "base")) else _LARGE_MODEL_FACTOR
    unfinished: dict[str, Samples] = {}
    results: list[Heard] = []

    def decoded() -> Iterator[tuple[str, "Samples"]]:
        for recording in recordings:
            try:
                samples = unfinished[recording.audio_hash] = _decode(recording)
            except AudioError as error:
                results.append(Heard(audio_hash=recording.audio_hash, error=str(error)))
                continue
            set_time_limit(BASE_TIME_LIMIT + factor * sum(map(len, unfinished.values())) / SAMPLE_RATE)
            yield recording.audio_hash, samples
        turn.close()

    set_time_limit(None)  # Neither waiting for a turn nor downloading the model counts.
    with ExitStack() as turn:
        turn.enter_context(_feeding)
        recognizer, side_thread = _load(settings, threads)
        set_time_limit(BASE_TIME_LIMIT)
        # The recognizer never waits for delivery to be measured.
        measuring = [
            (audio_hash, heard, side_thread.submit(measure_delivery, unfinished.pop(audio_hash), heard.words))
            for audio_hash, heard in recognizer.recognize(decoded())
        ]
    for audio_hash, heard, delivery in measuring:
        results.append(replace(heard, audio_hash=audio_hash, delivery=delivery.result()))
    return results


@lru_cache(maxsize=1)
def _load(settings: asr.AsrSettings, threads: int | None) -> tuple["asr.Recognizer", ThreadPoolExecutor]:
    from speechplag.features.delivery import warm_up

    recognizer, side_thread = asr.Recognizer(settings, threads), ThreadPoolExecutor(1)
    side_thread.submit(warm_up)
    return recognizer, side_thread


def _decode(recording: AudioFile) -> "Samples":
    from speechplag.audio import load_audio

    if recording.data is None:
        return load_audio(recording.path)
    if isinstance(recording.data, OSError):
        raise AudioError(f"the file cannot be read ({recording.data.strerror})")
    with tempfile.TemporaryDirectory(prefix="speechplag-") as folder:
        (copy := Path(folder, recording.path.name)).write_bytes(recording.data)
        return load_audio(copy)
