"""Tells speech in another language from strongly accented English.

Whisper often names a learner's first language when they speak English. So a recording is turned away
only when three signs agree, and they are looked at cheapest first. Speech that is so garbled
that Whisper can name no language is known by its transcript, which is word salad or next to nothing.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import batched
from statistics import fmean

import numpy as np

from speechplag.asr.backend import WindowBatch
from speechplag.asr.decoding import decode, first_token_probs
from speechplag.asr.fast import FastEngine
from speechplag.asr.tokenizer import ENGLISH
from speechplag.asr.vad import BLOCK_SECONDS, VadResult
from speechplag.asr.windows import Window, cut_windows
from speechplag.lm.prior import prior_probabilities
from speechplag.records import Word
from speechplag.text import normalize

# 1. The recognizer was unsure of its words.
_SURE_WORDS = 0.7
# 2. Multilingual Whisper all but rules English out.
_POSSIBLY_ENGLISH = 0.08
# 3. Made to write English, it does so with a low mean log probability, or loops.
_GOOD_ENGLISH = -0.6
_MAX_WINDOWS = 4

# In English, a word is this much more probable (log10) after the words before it than after those behind it.
_NO_ORDER, _LITTLE_ORDER, _GOOD_ORDER = 0.2, 0.42, 0.9
# Order is judged on no fewer words than the first, and decides alone on no fewer than the second.
_FEWEST_WORDS, _MANY_WORDS = 15, 40
# With fewer words a second than the first, in this much speech, the recognizer could follow next to nothing.
_SLOWEST_RATE, _LONG_SECONDS = 0.5, 10
# With a smaller share of different words, the recognizer may be sure of a loop.
_VARIED = 0.3


class LanguageCheck:
    """`load` gives a multilingual model, and is called when one is first needed.

    A recognizer that `translates` can be sure of English words that nobody said, so it is always checked.
    """

    def __init__(self, load: Callable[[], FastEngine], *, translates: bool) -> None:
        self._load, self._translates = load, translates
        self._loaded: FastEngine | None = None
        self._loading = threading.Lock()

    def is_foreign(self, speech: VadResult, words: Sequence[Word]) -> bool:
        sure = bool(words) and fmean(word.probability for word in words) >= _SURE_WORDS
        varied = len({word.text for word in words}) >= _VARIED * len(words)
        if sure and varied and not self._translates:
            return False
        windows = cut_windows(speech)
        if not windows:
            return False
        # As spoken: Whisper may write a whole phrase of salad as one word, such as "4-1-2-4".
        spoken = [(token, word.probability) for word in words for token in normalize(word.text).split()]
        order = _word_order(spoken)
        if order < _NO_ORDER and len(spoken) >= _MANY_WORDS:
            return True
        seconds = speech.spoken.sum() * BLOCK_SECONDS
        lost = seconds >= _LONG_SECONDS and len(spoken) < min(_FEWEST_WORDS, _SLOWEST_RATE * seconds)
        if (lost or order < _LITTLE_ORDER) and self._in_any_window(windows, self._loops):
            return True
        # One English window is enough to be assessed: a recited passage could be in it.
        return not self._in_any_window(windows, self._any_english)

    def _in_any_window(
        self, windows: list[Window], test: Callable[[WindowBatch, list[Window]], list[bool]]
    ) -> bool:
        # The first window usually settles it.
        groups = [windows[:1], *map(list, batched(windows[1:], _MAX_WINDOWS, strict=False))]
        return any(any(self._engine().on_batches(group, test)) for group in groups)

    def _loops(self, batch: WindowBatch, windows: list[Window]) -> list[bool]:
        return [reading.runaway for reading in decode(batch, len(windows), self._engine().tokenizer)]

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


def _word_order(tokens: Sequence[tuple[str, float]]) -> float:
    """How much more sense the words make than they would backwards. One sure stretch of English is enough."""
    if len(tokens) < _FEWEST_WORDS:
        return _GOOD_ORDER
    text, confidence = zip(*tokens, strict=True)
    forwards = np.log10(prior_probabilities(text))
    order = forwards - np.log10(prior_probabilities(text[::-1]))[::-1]
    stretch = np.full(_FEWEST_WORDS, 1 / _FEWEST_WORDS)
    is_sure = np.convolve(confidence, stretch, "valid") >= _SURE_WORDS
    has_english = (is_sure & (np.convolve(order, stretch, "valid") >= _GOOD_ORDER)).any()
    return _GOOD_ORDER if has_english else float(order.mean())
