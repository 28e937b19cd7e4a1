"""Normalized words that remember where they stood."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tokens:
    """Normalized words, and the character span of each in the original text.

    The words that one written form stands for ("don't", "21") share its span.
    """

    words: list[str]
    spans: list[tuple[int, int]]

    def __len__(self) -> int:
        return len(self.words)

    def select(self, places: list[int]) -> Tokens:
        return Tokens([self.words[i] for i in places], [self.spans[i] for i in places])
