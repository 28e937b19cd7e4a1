"""Which words of a response are the candidate's own: role labels tell in a transcript, the voice in audio."""

from functools import lru_cache

from speechplag.alignment.timing import timed_words
from speechplag.records import Response, Span
from speechplag.text.turns import find_turns

_turns = lru_cache(10_000)(find_turns)


def other_voices(response: Response) -> list[Span]:
    """The stretches of the response's text that someone else says. Role labels overrule the sound."""
    if labelled := _turns(response.text).others:
        return labelled
    if response.heard is None or not any(word.other_voice for word in response.heard.words):
        return []
    spans: list[Span] = []
    continues = False
    for span, word in timed_words(response):
        if word.other_voice:
            spans.append(Span(spans.pop().start, span.end) if continues else span)
        continues = word.other_voice
    return spans


def not_own(response: Response) -> list[Span]:
    """The role labels in the response's text, and what others say."""
    return [*_turns(response.text).labels, *other_voices(response)]


def own_text(response: Response) -> str:
    """The text with role labels and others' words blanked out. Every other character keeps its place."""
    text = response.text
    for start, end in not_own(response):
        text = text[:start] + " " * (end - start) + text[end:]
    return text
