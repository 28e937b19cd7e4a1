"""When two recordings are one: the same bytes, or the same sound in another format (audio fingerprinting)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from statistics import median
from zlib import crc32

from speechplag.records import Heard, Response

#: Among thousands of recordings, one landmark in common is chance.
FEWEST_SHARED_LANDMARKS = 2
_LANDMARKS = 12
_LANDMARK_WORDS = 8
# In a copy, the recognizer's word times move by a few frames, but they do not drift.
_JITTER_SECONDS, _DRIFT_SECONDS = 0.12, 0.05
_SAME_PITCH_SEMITONES = 0.5
_WORDS_IN_STEP = 0.7
_FEWEST_WORDS = 12


def landmarks(heard: Heard) -> list[int]:
    """A few hashes of two words some way apart, and the time between them. Copies share some."""
    words = _timed_words(heard)
    marks = {
        crc32(f"{first} {last} {round(4 * (later - start))}".encode())
        for (first, start), (last, later) in zip(words, words[_LANDMARK_WORDS:], strict=False)
    }
    return sorted(marks)[:_LANDMARKS]


def sound_the_same(one: Heard, other: Heard) -> bool:
    """Two people who recite one text do not also keep the same pitch, and time to a tenth of a second."""
    if one.audio_hash and one.audio_hash == other.audio_hash:
        return True
    pitches = [heard.delivery.get("pitch_level", float("nan")) for heard in (one, other)]
    if not abs(pitches[0] - pitches[1]) <= _SAME_PITCH_SEMITONES:
        return False
    ours, theirs = _timed_words(one), _timed_words(other)
    blocks = SequenceMatcher(None, [w for w, _ in ours], [w for w, _ in theirs]).get_matching_blocks()
    lags = [ours[i + k][1] - theirs[j + k][1] for i, j, size in blocks for k in range(size)]
    needed = max(_FEWEST_WORDS, _WORDS_IN_STEP * max(len(ours), len(theirs)))
    if len(lags) < needed:
        return False
    usual = median(lags)
    thirds = [median(lags[len(lags) * i // 3 : len(lags) * (i + 1) // 3]) for i in range(3)]
    in_step = sum(abs(lag - usual) <= _JITTER_SECONDS for lag in lags)
    return in_step >= needed and max(thirds) - min(thirds) <= _DRIFT_SECONDS


def _timed_words(heard: Heard) -> list[tuple[str, float]]:
    return [("".join(filter(str.isalnum, word.text.casefold())), word.start) for word in heard.words]


def distinct(responses: Iterable[Response]) -> Iterator[Response]:
    """The responses, less each recording that repeats an earlier one."""
    kept: list[Heard] = []
    holders: dict[int | str, list[int]] = defaultdict(list)
    for response in responses:
        if heard := response.heard:
            marks: list[int | str] = [*landmarks(heard), *[heard.audio_hash] * FEWEST_SHARED_LANDMARKS]
            shared = Counter(number for mark in marks for number in holders[mark])
            if any(sound_the_same(heard, kept[k]) for k, n in shared.items() if n >= FEWEST_SHARED_LANDMARKS):
                continue
            for mark in set(marks):
                holders[mark].append(len(kept))
            kept.append(heard)
        yield response
