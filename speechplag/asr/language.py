"""Tells speech in another language from strongly accented English.

Whisper often names a learner's first language when they speak English. So a recording is turned away
only when three signs agree, and they are looked at cheapest first.
"""

import threading
from collections.abc import Callable, Sequence
from statistics import fmean

from speechplag.asr.backend import WindowBatch
from speechplag.asr.decoding import decode, first_token_probs
from speechplag.asr.fast import FastEngine
from speechplag.asr.tokenizer import ENGLISH
from speechplag.asr.vad import VadResult
from speechplag.asr.windows import Window, cut_windows
from speechplag.records import Word

# 1. The recognizer was unsure of its words.
_SURE_WORDS = 0.7
# 2. Multilingual Whisper all but rules English out.
_POSSIBLY_ENGLISH = 0.08
# 3. Made to write English, it does so with a low mean log probability, or loops.
_GOOD_ENGLISH = -0.6
_MAX_WINDOWS = 4


class LanguageCheck:
    """`load` gives a multilingual model, and is called when one is first needed.

    A recognizer that `translates` can be sure of English words that nobody said, so it is always checked.
    """

    def __init__(self, load: Callable[[], FastEngine], *, translates: bool) -> None:
        self._load, self._translates = load, translates
        self._loaded: FastEngine | None = None
        self._loading = threading.Lock()

    def is_foreign(self, speech: VadResult, words: Sequence[Word]) -> bool:
        if words and not self._translates and fmean(word.probability for word in words) >= _SURE_WORDS:
            return False
        windows = cut_windows(speech)
        if not windows:
            return False
        # One English window is enough to be assessed: a recited passage could be in it.
        for start in range(0, len(windows), _MAX_WINDOWS):
            if any(self._engine().on_batches(windows[start : start + _MAX_WINDOWS], self._any_english)):
                return False
        return True

    def _engine(self) -> FastEngine:
        with self._loading:
            self._loaded = self._loaded or self._load()
            return self._loaded

    def _any_english(self, batch: WindowBatch, windows: list[Window]) -> list[bool]:
        tokenizer = self._engine().tokenizer
        probs = first_token_probs(batch, len(windows), tokenizer)[:, tokenizer.languages]
        if (probs[:, ENGLISH] >= _POSSIBLY_ENGLISH * probs.sum(axis=1)).any():
            return [True]
        readings = decode(batch, len(windows), tokenizer)
        return [not reading.runaway and reading.avg_logprob > _GOOD_ENGLISH for reading in readings]
