"""Rate, pauses and hesitations."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from speechplag.records import Word
from speechplag.text import FILLERS, normalize

LONG_PAUSE = 1.0
UNSURE_BELOW = 0.5
#: A phrase of up to this many words, said again at once, is a repetition.
LONGEST_REPETITION = 3


def measure_words(words: Sequence[Word]) -> dict[str, float]:
    """What the recognized words tell without the sound. There must be at least one."""
    features = {
        "confidence": fmean(word.probability for word in words),
        "unsure_share": fmean(word.probability < UNSURE_BELOW for word in words),
    }
    if spoken := _spoken(words):
        fillers = sum("".join(filter(str.isalpha, word.text.lower())) in FILLERS for word in words)
        features["filler_rate"] = 100 * fillers / len(spoken)
        features["repetition_rate"] = 100 * _repetitions(spoken) / len(spoken)
    return features


def measure_fluency(words: Sequence[Word], runs: np.ndarray) -> dict[str, float]:
    """`runs` holds the start and end, in seconds, of each stretch of speech between pauses."""
    count = len(_spoken(words))
    pauses = runs[1:, 0] - runs[:-1, 1]
    duration = runs[-1, 1] - runs[0, 0]
    return {
        "speech_rate": count / duration,
        "articulation_rate": count / (duration - pauses.sum()),
        "pause_count": len(pauses),
        "pause_length": pauses.mean() if len(pauses) else 0.0,
        "pause_share": pauses.sum() / duration,
        "long_pause_count": np.sum(pauses >= LONG_PAUSE),
        "run_length": count / len(runs),
    }


def _spoken(words: Sequence[Word]) -> list[str]:
    """The words without fillers and stray punctuation."""
    return [plain for word in words if (plain := normalize(word.text))]


def _repetitions(words: list[str]) -> int:
    count = place = 0
    while place < len(words):
        for length in range(1, min(LONGEST_REPETITION, place) + 1):
            if words[place - length : place] == words[place : place + length]:
                count += 1
                place += length
                break
        else:
            place += 1
    return count
