"""Which sources and clusters are new or rising in the last sitting, and where.

Ids differ from run to run, and a cluster may since have become a source, so a text is followed by its words.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from speechplag.review.centres.significance import FALSE_ALARM_RATE, Count, chance_of_as_many
from speechplag.review.centres.sittings import MatchedText, Sitting
from speechplag.text import tokenize

_SHINGLE_WORDS = 4
#: Two texts are the same one when they have this share of the shorter's shingles in common.
_SAME_TEXT = 0.3
#: A text is rising when its share of the candidates has grown by this factor, and at least two say it.
_RISE = 1.5


class Direction(StrEnum):
    NEW = "new"
    RISING = "rising"
    STEADY = "steady"


@dataclass(frozen=True, slots=True)
class Trend:
    text: MatchedText
    #: None where there is only one sitting.
    direction: Direction | None
    beyond_chance: bool
    #: Who says it in all earlier sittings together, and in the last.
    before: Count
    now: Count
    #: The last sitting's speakers by their value of the column.
    places: Counter[str]


@dataclass(frozen=True, slots=True)
class Trends:
    last: str
    earlier: list[str]
    #: The new and the rising first, then by the number of speakers.
    texts: list[Trend]


def trends(sittings: Sequence[Sitting]) -> Trends:
    if not sittings:
        return Trends("", [], [])
    *earlier, last = sittings
    past, people = _PastTexts(earlier), len(last.people)
    found = []
    for text, speakers in last.speakers.items():
        before, now = past.count(text), Count(len(speakers), people)
        both = Count(before.found + now.found, before.people + now.people)
        beyond_chance = chance_of_as_many([(now, both)]) * len(last.speakers) <= FALSE_ALARM_RATE
        direction = _direction(text, before, now, beyond_chance) if earlier else None
        places = Counter(label for label in speakers.values() if label)
        found.append(Trend(text, direction, beyond_chance, before, now, places))
    found.sort(key=lambda trend: (trend.direction is Direction.STEADY, -trend.now.found, trend.text.id))
    return Trends(last.name, [sitting.name for sitting in earlier], found)


def _direction(text: MatchedText, before: Count, now: Count, beyond_chance: bool) -> Direction:
    if not before.found and not text.earlier_people:
        return Direction.NEW
    if beyond_chance or (now.found > 1 and now.rate >= _RISE * before.rate):
        return Direction.RISING
    return Direction.STEADY


class _PastTexts:
    """The texts of earlier sittings, with an inverted index of their shingles."""

    def __init__(self, sittings: Sequence[Sitting]) -> None:
        self._people = set[str]().union(*(sitting.people for sitting in sittings))
        self._speakers: dict[MatchedText, set[str]] = defaultdict(set)
        for sitting in sittings:
            for text, speakers in sitting.speakers.items():
                self._speakers[text].update(speakers)
        self._sizes: dict[MatchedText, int] = {}
        self._holding: dict[tuple[str, ...], list[MatchedText]] = defaultdict(list)
        for text in self._speakers:
            shingles = _shingles(text.text)
            self._sizes[text] = len(shingles)
            for shingle in shingles:
                self._holding[shingle].append(text)

    def count(self, text: MatchedText) -> Count:
        """Those who said it alone were in no cluster at the time, but the later run has found them."""
        speakers = self._speakers.get(text, set()) | (text.earlier_people & self._people)
        shingles = _shingles(text.text) if self._speakers else set()
        common = Counter(other for shingle in shingles for other in self._holding.get(shingle, ()))
        for other, count in common.items():
            if count >= _SAME_TEXT * min(len(shingles), self._sizes[other]):
                speakers |= self._speakers[other]
        return Count(len(speakers), len(self._people))


def _shingles(text: str) -> set[tuple[str, ...]]:
    words = tokenize(text).words
    return {tuple(words[start : start + _SHINGLE_WORDS]) for start in range(len(words) - _SHINGLE_WORDS + 1)}
