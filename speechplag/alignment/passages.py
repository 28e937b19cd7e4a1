"""Turns alignments into evidence: passages located in both texts, and in the audio."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from speechplag.alignment.config import SEARCH
from speechplag.alignment.timing import seconds_of, timed_words, words_between
from speechplag.alignment.voices import other_voices
from speechplag.records import Passage, Response, WordMatch, WrittenSentence
from speechplag.text import Tokens

if TYPE_CHECKING:
    from speechplag.alignment.matching import Match


def passages_of(
    match: Match, response: Response, tokens: Tokens, source: str, source_text: str, source_tokens: Tokens
) -> Iterator[Passage]:
    """A match's passages in the order spoken. Each begins and ends on a word that agrees, within one turn."""
    text, interruptions = response.text, [span.start for span in other_voices(response)]
    turn = np.searchsorted(interruptions, [start for start, _ in tokens.spans]) if interruptions else 0
    part = match.passage * (len(interruptions) + 1) + turn
    for number in dict.fromkeys(part[match.agrees].tolist()):
        inside = part == number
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
    ours, theirs = timed_words(response), timed_words(other) if other else []
    located = []
    for passage in passages:
        said = words_between(ours, passage.start, passage.end)
        start, end = seconds_of(said)
        other_start, other_end = seconds_of(words_between(theirs, passage.source_start, passage.source_end))
        located.append(
            replace(
                passage,
                start_time=start,
                end_time=end,
                source_start_time=other_start,
                source_end_time=other_end,
                channel=said[0].channel if said else None,
            )
        )
    return located


def timed_sentences(sentences: Iterable[WrittenSentence], response: Response) -> tuple[WrittenSentence, ...]:
    words, located = timed_words(response), []
    for sentence in sentences:
        start, end = seconds_of(words_between(words, sentence.start, sentence.end))
        located.append(replace(sentence, start_time=start, end_time=end))
    return tuple(located)


def word_counts(passages: Iterable[Passage], tokens: Tokens) -> tuple[int, int]:
    """How many of a response's words agree in these passages, and how many it has. "Don't" is one word."""
    agreeing = {match[:2] for passage in passages for match in passage.matches}
    return len(agreeing), len(set(tokens.spans))
