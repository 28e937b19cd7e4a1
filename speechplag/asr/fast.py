"""The default engine: the windows of many recordings, decoded together."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from math import ceil

import numpy as np

from speechplag.asr.backend import Backend, WindowBatch, even_slices
from speechplag.asr.decoding import DecodingResult, decode
from speechplag.asr.mel import log_mel
from speechplag.asr.tokenizer import Tokenizer
from speechplag.asr.vad import BLOCK_SECONDS, VadResult
from speechplag.asr.windows import Window, cut_windows
from speechplag.asr.word_timing import in_recording, window_words
from speechplag.records import Word

# A window is heard again in parts at most this many times over, so hard audio takes bounded time.
_RETRIES = 3
_SHORTEST_SPLIT_SECONDS = 3.0
# This much speech after the last word means that Whisper stopped early.
_UNHEARD_SECONDS = 1.5
_LONGEST_WORD_SECONDS = 3.0
# openai-whisper's test for text that was hallucinated over silence or noise.
_NO_SPEECH_THRESHOLD, _LOGPROB_THRESHOLD = 0.6, -1.0


class FastEngine:
    def __init__(self, backend: Backend, cores: Executor, threads: int = 1) -> None:
        self.backend = backend
        self.tokenizer = Tokenizer(backend.config)
        self.multilingual = self.tokenizer.multilingual
        self.batch_size = backend.batch_size
        self._cores, self._threads = cores, threads
        # A batch always has work for a core, so more batches than cores would only take memory.
        self._room = threading.Semaphore(threads)
        self._in_memory: set[WindowBatch] = set()

    def transcribe(self, recordings: Sequence[VadResult]) -> list[list[Word]]:
        words: dict[int, list[Word]] = {id(speech): [] for speech in recordings}
        windows = [window for speech in recordings for window in cut_windows(speech)]
        for retries_left in range(_RETRIES, -1, -1):
            again: list[Window] = []
            for window, (decoded, heard) in zip(windows, self.on_batches(windows, self._decode), strict=True):
                kept, parts = _check_for_retry(window, decoded, heard) if retries_left else (heard, [])
                words[id(window.speech)] += in_recording(kept, window)
                again += parts
            windows = again
        return [sorted(found, key=lambda word: word.start) for found in words.values()]

    def on_batches[T](
        self, windows: list[Window], work: Callable[[WindowBatch, list[Window]], list[T]]
    ) -> list[T]:
        """Encode the windows on all cores, and gather what `work` makes of each batch of them."""
        results: list[T] = []
        for chosen in even_slices(len(windows), ceil(len(windows) / self.batch_size)):
            with self._room:
                results += self._on_batch(windows[chosen], work)
        return results

    def _on_batch[T](
        self, windows: list[Window], work: Callable[[WindowBatch, list[Window]], list[T]]
    ) -> list[T]:
        batch = self.backend.batch(len(windows))
        self._in_memory.add(batch)
        try:
            for task in [self._cores.submit(self._encode, batch, *slot) for slot in enumerate(windows)]:
                task.result()
            # Each part reads all the weights again, which pays only on cores that have nothing else to do.
            parts = batch.split(self._threads if len(self._in_memory) == 1 else 1)
            tasks = [self._cores.submit(work, part, windows[slots]) for slots, part in parts]
            return [result for task in tasks for result in task.result()]
        finally:
            self._in_memory.remove(batch)

    def _encode(self, batch: WindowBatch, slot: int, window: Window) -> None:
        batch.encode(slot, log_mel(window.samples, self.backend.config.mels), window.seconds)

    def _decode(self, batch: WindowBatch, windows: list[Window]) -> list[tuple[DecodingResult, list[Word]]]:
        results = []
        for slot, decoded in enumerate(decode(batch, len(windows), self.tokenizer)):
            silent = (
                decoded.no_speech_prob > _NO_SPEECH_THRESHOLD and decoded.avg_logprob < _LOGPROB_THRESHOLD
            )
            words = (
                []
                if silent
                else window_words(decoded, batch.rows(slot), windows[slot].seconds, self.tokenizer)
            )
            decoded.attention.clear()
            results.append((decoded, words))
        return results


def _check_for_retry(
    window: Window, decoded: DecodingResult, words: list[Word]
) -> tuple[list[Word], list[Window]]:
    """The words to keep, and the parts of the window to hear again."""
    if decoded.runaway and window.seconds > _SHORTEST_SPLIT_SECONDS:
        return [], window.halves()
    if not words:
        return [], []
    # Alignment stretches the nearest word or gap over any speech that Whisper passed over.
    edges = [0, *(round(time / BLOCK_SECONDS) for word in words for time in (word.start, word.end))]
    spoken = np.cumsum([0, *window.spoken]) * BLOCK_SECONDS
    if np.diff(spoken.take(edges, mode="clip")).max() > _LONGEST_WORD_SECONDS:
        return [], window.halves()
    rest = window.part(edges[-1])
    return words, [rest] if rest.spoken.sum() * BLOCK_SECONDS > _UNHEARD_SECONDS else []
