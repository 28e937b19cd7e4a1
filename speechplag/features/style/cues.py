"""The features of the style model. Each belongs to one word, so any stretch of an answer can be scored.

Content words are seen only as a class, which keeps an answer's topic out of its score.

    "a ADJECTIVE NOUN"     up to three words in a row, with content words masked by part of speech
    "~ADJECTIVE+ NOUN"     up to two, where "+" marks a content word that is not common
    "#length 7", "#band 4", "#part NOUN", "#bookish 3 other"
    "#echo 2 content near" the last two words were also said a moment ago
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

#: A pattern or word counts once in this many words, so that no habit of one speaker's adds up.
COUNTED_ONCE_IN = 60
#: Words are an echo if they were said within this many words, and a near one within the second.
ECHO_REACH, NEAR_ECHO_REACH = 40, 8
LONGEST_COUNTED_LENGTH = 11
FIRST_UNCOMMON_BAND = 3


class WordClass(NamedTuple):
    """All that the model sees of a word. A function word is a class of its own."""

    #: The part of speech in capitals, or a function word itself.
    part: str
    #: From 0 for the commonest content words to 5 for the rarest. None for a function word.
    band: int | None = None
    #: From -4 for a word of talk to 5 for one of writing. None for function words, names and numbers.
    bookishness: int | None = None


UNKNOWN = WordClass("UNKNOWN", 5)


def word_cues(words: Sequence[str], classes: Mapping[str, WordClass]) -> list[list[str]]:
    """The cues that end at each word."""
    found = [classes.get(word, UNKNOWN) for word in words]
    parts = [part for part, _, _ in found]
    marked = [part + "+" if (band or 0) >= FIRST_UNCOMMON_BAND else part for part, band, _ in found]
    cues = []
    last_counted: dict[str, int] = {}
    last_said: dict[str, int] = {}
    for i, (word, (part, band, bookishness)) in enumerate(zip(words, found, strict=True)):
        own = [f"#length {min(len(word), LONGEST_COUNTED_LENGTH)}"]
        patterns = [part, f"~{marked[i]}"]
        if i >= 1:
            patterns += f"{parts[i - 1]} {part}", f"~{marked[i - 1]} {marked[i]}"
        if i >= 2:
            patterns.append(f"{parts[i - 2]} {parts[i - 1]} {part}")
        if band is not None:
            own += f"#band {band}", f"#part {part}"
        if bookishness is not None and i - last_said.get(word, -COUNTED_ONCE_IN) >= COUNTED_ONCE_IN:
            own.append(f"#bookish {bookishness} {'noun' if part.startswith('NOUN') else 'other'}")
        last_said[word] = i
        for pattern in patterns:
            if i - last_counted.get(pattern, -COUNTED_ONCE_IN) >= COUNTED_ONCE_IN:
                last_counted[pattern] = i
                own.append(pattern)
        cues.append(own)
    for length in (1, 2, 3):
        for i, distance in echoes(words, length).items():
            kind = "function" if found[i].band is None else "content"
            cues[i].append(f"#echo {length} {kind} {'near' if distance <= NEAR_ECHO_REACH else 'far'}")
    return cues


def echoes(words: Sequence[str], length: int) -> dict[int, int]:
    """For each place where a phrase of `length` words ends an echo, how many words earlier it was said."""
    distances = {}
    last_said: dict[tuple[str, ...], int] = {}
    for i, phrase in enumerate(zip(*(words[k:] for k in range(length)), strict=False), length - 1):
        if phrase in last_said and i - last_said[phrase] <= ECHO_REACH:
            distances[i] = i - last_said[phrase]
        last_said[phrase] = i
    return distances
