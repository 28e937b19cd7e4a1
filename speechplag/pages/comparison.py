"""Cuts a transcript and its sources into the pieces that the side-by-side view colours."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from speechplag.records import Passage

_Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class ShownWord:
    text: str
    #: Its character offset in the whole text.
    at: int
    matched: bool


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive words in one passage, or outside all. One with no words stands for text left out."""

    words: tuple[ShownWord, ...]
    #: Index into the passages, or None.
    passage: int | None = None


@dataclass(frozen=True, slots=True)
class _Marking:
    passage: int
    span: _Span
    matches: Sequence[_Span]


def response_stretches(transcript: str, passages: Sequence[Passage]) -> list[Stretch]:
    markings = [_Marking(i, (p.start, p.end), [m[:2] for m in p.matches]) for i, p in enumerate(passages)]
    return _stretches(transcript, markings)


def source_stretches(
    sources: str | Mapping[str, str], passages: Sequence[Passage], context: int
) -> dict[str, list[Stretch]]:
    """`sources` is the other text, or each source's text by id. `context` words stay around a passage."""
    shown: dict[str, list[Stretch]] = {passage.source: [] for passage in passages}
    for source, stretches in shown.items():
        own = {index: passage for index, passage in enumerate(passages) if passage.source == source}
        text = sources if isinstance(sources, str) else sources.get(source)
        if text is not None:
            stretches += _stretches(text, [_in_source(*each) for each in own.items()], context)
            continue
        # When the source is not at hand, each passage's own copy of its words serves.
        for index, passage in own.items():
            marking = _in_source(index, passage, passage.source_start)
            stretches += [*_stretches(passage.source_text, [marking]), Stretch(())]
    return shown


def _in_source(index: int, passage: Passage, origin: int = 0) -> _Marking:
    matches = [(start - origin, end - origin) for _, _, start, end in passage.matches]
    return _Marking(index, (passage.source_start - origin, passage.source_end - origin), matches)


def _stretches(text: str, markings: Sequence[_Marking], context: int | None = None) -> list[Stretch]:
    found = list(re.finditer(r"\S+", text))
    starts, ends = [word.start() for word in found], [word.end() for word in found]

    def touching(span: _Span) -> range:
        return range(bisect_right(ends, span[0]), bisect_left(starts, span[1]))

    # Where passages overlap, the first, which is the strongest, keeps the words.
    owner = {place: marking.passage for marking in reversed(markings) for place in touching(marking.span)}
    matched = {place for marking in markings for span in marking.matches for place in touching(span)}
    kept: Container[int] = range(len(found))
    if context is not None:
        spans = (touching(marking.span) for marking in markings)
        kept = {place for span in spans for place in range(span.start - context, span.stop + context)}
    stretches = []
    for (is_kept, passage), places in groupby(range(len(found)), lambda at: (at in kept, owner.get(at))):
        words = (ShownWord(found[place][0], starts[place], place in matched) for place in places)
        stretches.append(Stretch(tuple(words) if is_kept else (), passage))
    return stretches
