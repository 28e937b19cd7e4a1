"""Gives a rebuilt text the capitals and punctuation that its speakers' transcripts have."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from speechplag.records import Passage
from speechplag.text import tokenize

_OPENING = re.compile(r"(?<!\S)[\"“‘(¿¡]+\Z")
_CLOSING = re.compile(r"[.,;:!?…\"”’)]*")
_STOP = re.compile(r"[.!?](?=\s*\Z)")


def as_written(text: str, said: Iterable[tuple[str, Iterable[Passage]]]) -> str:
    """`text` with each word as most speakers have it. `said` has their transcripts and passages against it.

    It says the same words as `text`. A transcript with neither capitals nor punctuation has no vote.
    """
    votes: dict[int, Counter[tuple[int, str]]] = defaultdict(Counter)
    for transcript, passages in said:
        if re.search(r"[.,?!]", transcript) or transcript not in (transcript.lower(), transcript.upper()):
            for start, end, written in _forms(text, transcript, passages):
                votes[start][end, written] += 1
    if not votes:
        return text
    parts, done = [], 0
    for word in re.finditer(r"\S+", text):
        if word.start() >= done:
            [((done, written), _)] = votes[word.start()].most_common(1) or [((word.end(), f"{word[0]} "), 0)]
            parts.append(written)
    written = "".join(parts).rstrip(" -,;:")
    if tokenize(written).words != tokenize(text).words:
        return text
    return written[:1].upper() + written[1:]


def _forms(text: str, transcript: str, passages: Iterable[Passage]) -> Iterator[tuple[int, int, str]]:
    """Each agreeing stretch of `text`, and how the transcript writes it, up to the next word."""
    for passage in passages:
        # One written form, such as "don't" or "21", may stand for several words.
        groups = [list(group) for _, group in groupby(passage.matches, key=lambda match: match[:2])]
        for matches, following in zip_longest(groups, groups[1:]):
            start, end = matches[0][:2]
            first, last = matches[0].source_start, matches[-1].source_end
            if tokenize(transcript[start:end]).words == text[first:last].split():
                opening = _OPENING.search(transcript, max(0, start - 3), start)
                closing = _CLOSING.match(transcript, end)
                joint = "-" if re.match(r"-\w", transcript[end : end + 2]) else " "
                form = transcript[opening.start() if opening else start : closing.end() if closing else end]
                # A sentence ends here too when its last words were this speaker's own, and are left out.
                stop = _STOP.search(transcript, end, following[0].start) if following else None
                if stop and form[-1].isalnum():
                    form, joint = form + stop[0], " "
                yield first, last, form + joint
