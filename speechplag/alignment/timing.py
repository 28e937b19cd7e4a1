"""Finds where in a recording each part of a response's text was said."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from speechplag.records import Response, Span, Word
from speechplag.text import tokenize


class TimedWord(NamedTuple):
    #: In the response's text.
    span: Span
    word: Word


def timed_words(response: Response) -> list[TimedWord]:
    """The words of a response's text as they were heard. A typed word that was not heard is left out."""
    if response.heard is None:
        return []
    words = response.heard.words
    offsets = [0, *accumulate(len(word.text) + 1 for word in words)]
    if response.transcript is None:
        return [
            TimedWord(Span(at, at + len(word.text)), word) for at, word in zip(offsets, words, strict=False)
        ]
    typed, heard = tokenize(response.transcript), tokenize(response.heard.text)
    found = []
    for i, j, size in SequenceMatcher(None, typed.words, heard.words, autojunk=False).get_matching_blocks():
        for k in range(size):
            word = words[bisect_right(offsets, heard.spans[j + k][0]) - 1]
            found.append(TimedWord(Span(*typed.spans[i + k]), word))
    return found


def words_between(words: Sequence[TimedWord], start: int, end: int) -> list[Word]:
    # A stretch may begin inside a recognized word, after a quotation mark or a hyphen.
    first = max(0, bisect_right(words, start, key=lambda timed: timed.span.start) - 1)
    last = bisect_left(words, end, key=lambda timed: timed.span.start)
    return [timed.word for timed in words[first:last]]


def seconds_of(words: Sequence[Word]) -> tuple[float | None, float | None]:
    return (words[0].start, words[-1].end) if words else (None, None)
