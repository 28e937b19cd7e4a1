"""Simulates what lies between a text and its transcript: misreading, mishearing and tidying."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable

from speechplag.text import tokenize

ERROR_RATES = (0.02, 0.18)
#: Whisper leaves out many of these, and a candidate alone with a microphone says fewer than people who chat.
_SMALL_TALK = re.compile(
    r"\b(you know|i mean|kind of|sort of|yeah|yes|okay|oh|well|like|right|actually|basically|just|really"
    r"|i think|i guess)\b"
)
_SMALL_WORDS = ("the", "a", "and", "is", "to", "of", "in", "it", "that", "so", "are")


class Noise:
    """Gives both kinds of text the same errors, so that errors are no sign of either."""

    def __init__(self, texts: Iterable[str], seed: int) -> None:
        self.chance = random.Random(seed)
        self.alike = defaultdict(list)
        self.known = set()
        for text in texts:
            for word in tokenize(text).words:
                self.alike[word[:2]].append(word)
                self.known.add(word)

    def transcript(self, text: str, scripted: bool) -> str:
        """The text with errors. Spontaneous speech also loses most of its small talk."""
        plain = " ".join(tokenize(text).words)
        if not scripted:
            plain = _SMALL_TALK.sub(lambda found: found[0] if self.chance.random() < 0.15 else "", plain)
        words, rate = plain.split(), self.chance.uniform(*ERROR_RATES)
        heard = []
        for i, word in enumerate(words):
            heard += self._error(word, words[max(0, i - 1)]) if self.chance.random() < rate else [word]
        return " ".join(heard)

    def _error(self, word: str, previous: str) -> list[str]:
        stem, small = re.sub("(s|ed|ing|ly)$", "", word), self.chance.choice(_SMALL_WORDS)
        errors = [
            ([], 0.25),
            ([self.chance.choice(self.alike.get(word[:2]) or _SMALL_WORDS)], 0.3),
            ([stem if stem in self.known else word], 0.2),
            ([word, small], 0.15),
            ([word, small, previous, word], 0.1),  # The reader stumbles and goes back.
        ]
        return self.chance.choices(*zip(*errors, strict=True))[0]
