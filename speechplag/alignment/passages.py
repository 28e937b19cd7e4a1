"""Turns alignments into evidence: passages located in both texts, and in the audio."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from operator import itemgetter

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.matching import Match
from speechplag.records import Passage, Response, WordMatch
from speechplag.text import Tokens, tokenize

#: Where a word starts in the text, and its start and end in seconds.
WordTime = tuple[int, float, float]


def passages_of(
    match: Match, text: str, tokens: Tokens, source: str, source_text: str, source_tokens: Tokens
) -> Iterator[Passage]:
    """A match's passages in the order spoken. Each begins and ends on a word that agrees."""
    for number in range(match.passage.max(), -1, -1):
        inside = match.passage == number
        agreeing = np.flatnonzero(inside & match.agrees)
        if len(agreeing) < SEARCH.min_passage_words:
            continue
        pairs = zip(agreeing.tolist(), match.place[agreeing].tolist(), strict=True)
        spans = tuple(dict.fromkeys(WordMatch(*tokens.spans[i], *source_tokens.spans[j]) for i, j in pairs))
        (start, _, source_start, _), (_, end, _, source_end) = spans[0], spans[-1]
        yield Passage(
            source=source,
            start=start,
            end=end,
            source_start=source_start,
            source_end=source_end,
            text=text[start:end],
            source_text=source_text[source_start:source_end],
            bits=round(float(match.earned[inside].sum()), 1),
            matches=spans,
        )


def timed(passages: Iterable[Passage], response: Response, other: Response | None = None) -> list[Passage]:
    """The passages with their times in the response's recording, and in the other's if it has one."""
    ours, theirs = word_times(response), word_times(other) if other else []
    located = []
    for passage in passages:
        start, end = _times(ours, passage.start, passage.end)
        other_start, other_end = _times(theirs, passage.source_start, passage.source_end)
        located.append(
            replace(
                passage,
                start_time=start,
                end_time=end,
                source_start_time=other_start,
                source_end_time=other_end,
            )
        )
    return located


def word_times(response: Response) -> list[WordTime]:
    """When the words of a response's text were spoken. A typed word that was not heard is left out."""
    if response.heard is None:
        return []
    words = response.heard.words
    offsets = [0, *accumulate(len(word.text) + 1 for word in words)]
    if response.transcript is None:
        return [(offset, word.start, word.end) for offset, word in zip(offsets, words, strict=False)]
    typed, heard = tokenize(response.transcript), tokenize(response.heard.text)
    times = []
    for i, j, size in SequenceMatcher(None, typed.words, heard.words, autojunk=False).get_matching_blocks():
        for k in range(size):
            word = words[bisect_right(offsets, heard.spans[j + k][0]) - 1]
            times.append((typed.spans[i + k][0], word.start, word.end))
    return times


def _times(words: list[WordTime], start: int, end: int) -> tuple[float | None, float | None]:
    # A passage may begin inside a recognized word, after a quotation mark or a hyphen.
    first = max(0, bisect_right(words, start, key=itemgetter(0)) - 1)
    last = bisect_left(words, end, key=itemgetter(0)) - 1
    return (words[first][1], words[last][2]) if first <= last else (None, None)
