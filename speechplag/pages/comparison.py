"""Cuts a transcript and its sources into the pieces that the side-by-side view colours."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from speechplag.records import Passage

#: How many words of a source are kept on each side of a passage.
CONTEXT_WORDS = 25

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
class SideBySide:
    response: list[Stretch]
    sources: dict[str, list[Stretch]]


@dataclass(frozen=True, slots=True)
class _Marking:
    passage: int
    span: _Span
    matches: Sequence[_Span]


def compare(
    transcript: str,
    sources: str | Mapping[str, str],
    passages: Sequence[Passage],
    context: int | None = CONTEXT_WORDS,
) -> SideBySide:
    """`sources` is the other text, or each source's text by id. With no `context`, they are shown whole."""
    markings = [
        _Marking(index, (passage.start, passage.end), [match[:2] for match in passage.matches])
        for index, passage in enumerate(passages)
    ]
    shown: dict[str, list[Stretch]] = {}
    for source in dict.fromkeys(passage.source for passage in passages):
        own = [(index, passage) for index, passage in enumerate(passages) if passage.source == source]
        text = sources if isinstance(sources, str) else sources.get(source)
        if text is None:
            shown[source] = [part for index, passage in own for part in _quoted(index, passage)]
        else:
            shown[source] = _stretches(text, [_in_source(*entry) for entry in own], context)
    return SideBySide(_stretches(transcript, markings, None), shown)


def _in_source(index: int, passage: Passage, origin: int = 0) -> _Marking:
    matches = [(start - origin, end - origin) for _, _, start, end in passage.matches]
    return _Marking(index, (passage.source_start - origin, passage.source_end - origin), matches)


def _quoted(index: int, passage: Passage) -> Iterator[Stretch]:
    """When the source is not at hand, the passage's own copy of its words serves."""
    yield from _stretches(passage.source_text, [_in_source(index, passage, passage.source_start)], None)
    yield Stretch(())


def _stretches(text: str, markings: Sequence[_Marking], context: int | None) -> list[Stretch]:
    found = list(re.finditer(r"\S+", text))
    starts, ends = [word.start() for word in found], [word.end() for word in found]

    def touching(span: _Span) -> range:
        return range(bisect_right(ends, span[0]), bisect_left(starts, span[1]))

    # Where passages overlap, the first, which is the strongest, keeps the words.
    owner = {place: marking.passage for marking in reversed(markings) for place in touching(marking.span)}
    matched = {place for marking in markings for span in marking.matches for place in touching(span)}
    reach = len(found) if context is None else context
    spans = [touching(marking.span) for marking in markings]
    near = {place for span in spans for place in range(span.start - reach, span.stop + reach)}

    stretches = []
    for (kept, passage), places in groupby(
        range(len(found)), lambda place: (context is None or place in near, owner.get(place))
    ):
        words = (ShownWord(found[place][0], starts[place], place in matched) for place in places)
        stretches.append(Stretch(tuple(words) if kept else (), passage))
    return stretches
