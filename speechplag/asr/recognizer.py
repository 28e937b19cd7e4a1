"""Streams recordings through VAD, an engine, the language check and the voice check."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

from speechplag.asr.backend import choose_device
from speechplag.asr.checkpoint import download
from speechplag.asr.fast import FastEngine
from speechplag.asr.language import LanguageCheck
from speechplag.asr.roles import mark_other_voices
from speechplag.asr.runtime import best_arithmetic
from speechplag.asr.settings import LANGUAGE_MODEL, AsrSettings, batches_in_flight, usable_cores
from speechplag.asr.vad import SileroVad, VadResult
from speechplag.asr.word_timing import from_onsets
from speechplag.audio import SAMPLE_RATE, Samples
from speechplag.records import Heard, Word

NO_SPEECH = "no speech was found in the recording"
NOT_ENGLISH = "the speech is not in English"


class Engine(Protocol):
    multilingual: bool
    #: How many windows it likes to be given at once.
    batch_size: int

    def transcribe(self, recordings: Sequence[VadResult]) -> list[list[Word]]: ...


class Recognizer:
    """Whisper, loaded once. It is downloaded and converted on first use.

    Args:
        settings: The model, engine and device. The default is base.en on the fast engine.
        threads: How many cores to use. The default is all that this process may.

    Raises:
        ModelError: The model is unknown or damaged, cannot be downloaded, or the device is absent.
    """

    def __init__(self, settings: AsrSettings | None = None, threads: int | None = None) -> None:
        self.settings = settings or AsrSettings()
        self._signature = self.settings.signature
        self._threads = threads or usable_cores()
        self._device = choose_device(self.settings.device)
        # All arithmetic runs here, one task to a core: that beats spreading each product over the cores.
        self._cores = ThreadPoolExecutor(self._threads, "speechplag-core")
        # Calls that run at once share these threads too, which bounds the batches in memory.
        self._ahead = batches_in_flight(self._threads)
        self._group_threads = ThreadPoolExecutor(self._ahead, "speechplag-group")
        self._vad = SileroVad(self._threads)
        self._engine = self._load_engine()
        self._fetch(LANGUAGE_MODEL)
        # Each thread of a model takes memory, and few recordings need this one.
        checking_threads = max(1, self._threads // 2)
        self._language = LanguageCheck(
            lambda: self._fast_engine(LANGUAGE_MODEL, checking_threads), translates=self._engine.multilingual
        )

    def recognize[Key](self, recordings: Iterable[tuple[Key, Samples]]) -> Iterator[tuple[Key, Heard]]:
        """Transcribe a stream of recordings, reading a few ahead. Several threads may call this at once.

        Args:
            recordings: Pairs of any key and 16 kHz mono samples, as `audio.load_audio` returns them.

        Yields:
            Each key with its timed words, in order. Silence and other languages are `unscorable`.
            An examiner's and a neighbour's words have `other_voice`.

        Raises:
            ModelError: The language check needs Whisper `tiny`, and it cannot be loaded.
        """
        pending: deque[Future[list[tuple[Key, Heard]]]] = deque()
        try:
            for group in self._groups(recordings):
                pending.append(self._group_threads.submit(self._recognize_group, group))
                while pending and (len(pending) >= self._ahead or pending[0].done()):
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def _groups[Key](self, recordings: Iterable[tuple[Key, Samples]]) -> Iterator[list[tuple[Key, Samples]]]:
        """Groups that about fill a batch. They depend on the input alone, so results repeat."""
        group, windows = [], 0
        for key, samples in recordings:
            group.append((key, samples))
            windows += len(samples) // (30 * SAMPLE_RATE) + 1
            if windows >= self._engine.batch_size:
                yield group
                group, windows = [], 0
        if group:
            yield group

    def _recognize_group[Key](self, group: list[tuple[Key, Samples]]) -> list[tuple[Key, Heard]]:
        speeches = list(self._cores.map(self._vad, [samples for _, samples in group]))
        transcripts = self._engine.transcribe(speeches)
        return [
            (key, self._heard(speech, words, samples))
            for (key, samples), speech, words in zip(group, speeches, transcripts, strict=True)
        ]

    def _heard(self, speech: VadResult, words: list[Word], samples: Samples) -> Heard:
        duration = len(samples) / SAMPLE_RATE
        heard = Heard(duration=duration, recognizer=self._signature)
        if self._language.is_foreign(speech, words):
            # The English words that Whisper wrote for it are invented, and must match nothing.
            return replace(heard, unscorable=NOT_ENGLISH)
        timed = _in_order(from_onsets(words, speech), duration)
        marked = self._cores.submit(mark_other_voices, samples, speech.spoken, timed)
        return replace(heard, words=marked.result(), unscorable="" if words else NO_SPEECH)

    def _load_engine(self) -> Engine:
        if self.settings.engine == "fast":
            return self._fast_engine(self.settings.model, self._threads)
        from speechplag.asr.stock import StockEngine

        return StockEngine(self.settings.model, self._device, self._threads)

    def _fast_engine(self, model: str, threads: int) -> FastEngine:
        if self._device == "cpu":
            from speechplag.asr.cpu.backend import CpuBackend

            return FastEngine(CpuBackend(model, threads), self._cores, threads)
        from speechplag.asr.cuda import TorchBackend

        # A worker with part of the cores has that part of the GPU.
        share = min(1.0, self._threads / usable_cores())
        return FastEngine(TorchBackend(model, self._device, share=share), self._cores, threads)

    def _fetch(self, model: str) -> None:
        """Make sure now of a model that is loaded only when needed, as the network may be gone by then."""
        if self._device != "cpu":
            download(model)
            return
        from speechplag.asr.cpu.conversion import converted, converted_folder

        bits = best_arithmetic().weight_bits
        if not converted_folder(model, bits).is_dir():
            converted(model, bits)


def _in_order(words: list[Word], duration: float) -> tuple[Word, ...]:
    """Times in whole milliseconds that never overlap, run backwards or leave the recording."""
    tidy, end, last = [], 0.0, int(duration * 1000) / 1000
    for word in words:
        start = min(max(round(word.start, 3), end), last)
        end = min(max(round(word.end, 3), start), last)
        tidy.append(replace(word, start=start, end=end, probability=round(word.probability, 4)))
    return tuple(tidy)
