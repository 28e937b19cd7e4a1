"""Cuts a transcript and its sources into the pieces that the side-by-side view colours."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby

from speechplag.records import Passage, WrittenSentence

_Span = tuple[int, int]
#: A source quotes the task where this many words in a row are the same.
_QUOTATION = 3


class WordRole(StrEnum):
    PLAIN = ""
    AGREES = "agrees"
    #: In a passage, but not in the other text.
    DIFFERS = "differs"
    TASK = "task-word"
    OTHER_VOICE = "other-voice"
    WRITTEN = "reads-written"


@dataclass(frozen=True, slots=True)
class ShownWord:
    text: str
    #: Its character offset in the whole text.
    at: int
    role: WordRole


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive words in one passage, or outside all. One with no words stands for text left out."""

    words: tuple[ShownWord, ...]
    #: Index into the passages, or None.
    passage: int | None = None


class _MarkedText:
    """A text's words, each with a role and perhaps a passage. The first that is given to a word stays."""

    def __init__(self, text: str) -> None:
        self.words = list(re.finditer(r"\S+", text))
        self._starts, self._ends = [word.start() for word in self.words], [word.end() for word in self.words]
        self.roles: dict[int, WordRole] = {}
        self.passages: dict[int, int] = {}

    def touching(self, span: _Span) -> range:
        return range(bisect_right(self._ends, span[0]), bisect_left(self._starts, span[1]))

    def mark(self, spans: Iterable[_Span], role: WordRole) -> None:
        for span in spans:
            for place in self.touching(span):
                self.roles.setdefault(place, role)

    def enclose(self, span: _Span, passage: int, role: WordRole) -> None:
        self.mark([span], role)
        for place in self.touching(span):
            self.passages.setdefault(place, passage)

    def stretches(self, kept: Container[int]) -> list[Stretch]:
        stretches, places = [], range(len(self.words))
        for (is_kept, passage), run in groupby(places, lambda at: (at in kept, self.passages.get(at))):
            words = (
                ShownWord(self.words[i][0], self._starts[i], self.roles.get(i, WordRole.PLAIN)) for i in run
            )
            stretches.append(Stretch(tuple(words) if is_kept else (), passage))
        return stretches


def response_stretches(
    transcript: str,
    passages: Sequence[Passage | WrittenSentence],
    task_words: Sequence[_Span] = (),
    other_voices: Sequence[_Span] = (),
) -> list[Stretch]:
    """Where passages overlap, the first, which is the strongest, keeps the words."""
    text = _MarkedText(transcript)
    text.mark((match[:2] for p in passages if isinstance(p, Passage) for match in p.matches), WordRole.AGREES)
    text.mark(other_voices, WordRole.OTHER_VOICE)
    text.mark(task_words, WordRole.TASK)
    for index, passage in enumerate(passages):
        role = WordRole.DIFFERS if isinstance(passage, Passage) else WordRole.WRITTEN
        text.enclose((passage.start, passage.end), index, role)
    return text.stretches(range(len(text.words)))


def source_stretches(
    sources: str | Mapping[str, str], passages: Sequence[Passage], context: int, quoted: Sequence[str] = ()
) -> dict[str, list[Stretch]]:
    """`sources` is the other text, or each source's text by id. `context` words stay around a passage.

    `quoted` is what the response quotes of its task, which a source may quote too.
    """
    shown: dict[str, list[Stretch]] = {passage.source: [] for passage in passages}
    for source, stretches in shown.items():
        own = {index: passage for index, passage in enumerate(passages) if passage.source == source}
        text = sources if isinstance(sources, str) else sources.get(source)
        if text is not None:
            stretches += _in_source(text, 0, own, context, quoted)
            continue
        # When the source is not at hand, each passage's own copy of its words serves.
        for index, passage in own.items():
            stretches += _in_source(passage.source_text, passage.source_start, {index: passage}, 0, quoted)
            stretches.append(Stretch(()))
    return shown


def _in_source(
    source: str, origin: int, passages: Mapping[int, Passage], context: int, quoted: Sequence[str]
) -> list[Stretch]:
    text, kept = _MarkedText(source), set[int]()
    spans = {index: (p.source_start - origin, p.source_end - origin) for index, p in passages.items()}
    matches = (match for passage in passages.values() for match in passage.matches)
    text.mark(((start - origin, end - origin) for _, _, start, end in matches), WordRole.AGREES)
    for inside in map(text.touching, spans.values()):
        kept.update(range(max(0, inside.start - context), min(len(text.words), inside.stop + context)))
    text.mark(_quotations(text, kept, quoted), WordRole.TASK)
    for index, span in spans.items():
        text.enclose(span, index, WordRole.DIFFERS)
    return text.stretches(kept)


def _quotations(text: _MarkedText, places: Iterable[int], quoted: Sequence[str]) -> Iterable[_Span]:
    said = [[_bare(word) for word in each.split()] for each in quoted]
    runs = {tuple(words[at : at + _QUOTATION]) for words in said for at in range(len(words) - _QUOTATION + 1)}
    for place in places if runs else ():
        words = text.words[place : place + _QUOTATION]
        if tuple(_bare(word[0]) for word in words) in runs:
            yield words[0].start(), words[-1].end()


def _bare(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()
