"""What a worker does with recordings: decode, recognize, measure delivery."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from speechplag.asr import Recognizer
from speechplag.audio import load_audio
from speechplag.errors import AudioError
from speechplag.features.delivery import measure_delivery, warm_up
from speechplag.listening.jobs import Job, Report
from speechplag.records import Heard

_DECODED_AHEAD = 2
_LONGEST_BACKLOG = 8


def hear(jobs: Iterable[Job], recognizer: Recognizer, report: Report) -> None:
    """Report every job. Decoding and delivery run on side threads, so that the recognizer never waits."""
    samples: dict[str, np.ndarray] = {}

    def decoded() -> Iterator[tuple[str, np.ndarray]]:
        for job, decoding in _started_early(jobs, decoder):
            try:
                samples[job.audio_hash] = decoding.result()
            except AudioError as error:
                report(Heard(audio_hash=job.audio_hash, error=str(error)))
            else:
                yield job.audio_hash, samples[job.audio_hash]

    def finish(audio_hash: str, heard: Heard) -> None:
        delivery = measure_delivery(samples.pop(audio_hash), heard.words)
        report(replace(heard, audio_hash=audio_hash, delivery=delivery))

    with ThreadPoolExecutor(1) as decoder, ThreadPoolExecutor(1) as measurer:
        backlog = deque([measurer.submit(warm_up)])
        for audio_hash, heard in recognizer.recognize(decoded()):
            backlog.append(measurer.submit(finish, audio_hash, heard))
            if len(backlog) > _LONGEST_BACKLOG:
                backlog.popleft().result()
        for measuring in backlog:
            measuring.result()


def _started_early(
    jobs: Iterable[Job], decoder: ThreadPoolExecutor
) -> Iterator[tuple[Job, Future[np.ndarray]]]:
    started: deque[tuple[Job, Future[np.ndarray]]] = deque()
    for job in jobs:
        started.append((job, decoder.submit(load_audio, job.path)))
        if len(started) > _DECODED_AHEAD:
            yield started.popleft()
    while started:
        yield started.popleft()
