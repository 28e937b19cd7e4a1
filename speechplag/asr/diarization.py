"""Cuts a recording's words into phrases, and sorts those by the voice that says them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechplag.asr.speaker_embedding import SpeakerModel
from speechplag.asr.vad import BLOCK, BLOCK_SECONDS, Mask
from speechplag.audio import Samples
from speechplag.records import Word

Places = NDArray[np.intp]

#: Two groups of phrases are two voices when `Phrases.distance` is more than this.
DIFFERENT_VOICES = 0.75
#: Less speech than this says too little about its voice.
_SHORTEST_VOICE_SECONDS = 2.0
#: A pause ends a phrase when the two together last this long.
_PAUSE_SECONDS, _SHORTEST_PHRASE_SECONDS = 0.25, 1.2
_LONGEST_PHRASE_SECONDS = 4.0
#: When phrases are sorted, a difference in level of this many decibels counts about like another voice.
_LEVEL_STEP = 12.0
_MOST_SPLITS = 3
_ROUNDS = 10


@dataclass(frozen=True)
class Phrases:
    """Runs of words that are said in one breath, and so by one voice. The arrays have a row for each."""

    of_word: Places
    embeddings: NDArray
    #: Of speech, without pauses.
    seconds: NDArray
    #: Of the loud moments, in decibels.
    levels: NDArray
    #: As in `SpeakerModel`.
    noise: float

    def centre(self, group: Places) -> NDArray:
        return np.average(self.embeddings[group], axis=0, weights=self.seconds[group])

    def distance(self, one: Places, other: Places) -> float:
        """The squared distance between two groups' voices, less what so little speech gives by chance."""
        lengths = np.array([self.seconds[one].sum(), self.seconds[other].sum()])
        if lengths.min() < _SHORTEST_VOICE_SECONDS:
            return 0.0
        return float(np.square(self.centre(one) - self.centre(other)).sum() - (self.noise / lengths).sum())


def ends_sentence(word: Word) -> bool:
    return word.text.rstrip("\"'").endswith((".", "?", "!"))


def find_phrases(samples: Samples, spoken: Mask, words: Sequence[Word], model: SpeakerModel) -> Phrases:
    """There must be a word, and a block of sound."""
    starts = [0]
    for i in range(1, len(words)):
        if _ends_phrase(words[starts[-1]], words[i - 1], words[i]):
            starts.append(i)
    blocks = samples[: len(samples) // BLOCK * BLOCK].reshape(-1, BLOCK)
    embeddings, seconds, levels = [], [], []
    for first, end in zip(starts, [*starts[1:], len(words)], strict=True):
        low = min(int(words[first].start / BLOCK_SECONDS), len(blocks) - 1)
        high = min(max(round(words[end - 1].end / BLOCK_SECONDS), low + 1), len(blocks))
        said = blocks[low:high][spoken[low:high]] if spoken[low:high].any() else blocks[low:high]
        embeddings.append(model.embed((said - said.mean()).ravel()))
        seconds.append(len(said) * BLOCK_SECONDS)
        levels.append(20 * np.log10(np.percentile(said.std(axis=1), 80) + 1e-5))
    of_word = np.repeat(np.arange(len(starts)), np.diff([*starts, len(words)]))
    return Phrases(of_word, np.array(embeddings), np.array(seconds), np.array(levels), model.noise)


def _ends_phrase(first: Word, last: Word, following: Word) -> bool:
    pauses = following.start - last.end >= _PAUSE_SECONDS
    return (
        ends_sentence(last)
        or (pauses and following.start - first.start >= _SHORTEST_PHRASE_SECONDS)
        or following.end - first.start > _LONGEST_PHRASE_SECONDS
    )


def group_by_voice(phrases: Phrases) -> list[Places]:
    """The phrases of each voice. Voices that are too alike to tell apart count as one."""
    return _split(phrases, np.arange(len(phrases.seconds)), _MOST_SPLITS)


def _split(phrases: Phrases, group: Places, times: int) -> list[Places]:
    if times and len(group) > 1:
        halves = _two_means(phrases, group)
        if phrases.distance(*halves) > DIFFERENT_VOICES:
            return [voice for half in halves for voice in _split(phrases, half, times - 1)]
    return [group]


def _two_means(phrases: Phrases, group: Places) -> tuple[Places, Places]:
    """The phrases in two clusters, starting from their principal component."""
    seconds = phrases.seconds[group]
    points = np.column_stack([phrases.embeddings[group], phrases.levels[group] / _LEVEL_STEP])
    points -= np.average(points, axis=0, weights=seconds)
    side = points @ np.linalg.svd(points * seconds[:, None], full_matrices=False).Vh[0] > 0
    for _ in range(_ROUNDS):
        if side.all() or not side.any():
            break
        one, other = (np.average(points[half], axis=0, weights=seconds[half]) for half in (side, ~side))
        side = (points - (one + other) / 2) @ (one - other) > 0
    return group[side], group[~side]
