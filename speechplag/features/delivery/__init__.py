"""How a response was spoken: fluency, prosody and the recognizer's confidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np

from speechplag.audio import SAMPLE_RATE
from speechplag.features.delivery.fluency import measure_fluency, measure_words
from speechplag.records import Word

#: Raise this whenever a feature's value would change, so that cached measures are not reused.
VERSION = 2

FEATURES = {
    "speech_rate": "words per second",
    "articulation_rate": "words per second, pauses left out",
    "pause_count": "number of pauses",
    "pause_length": "mean length of a pause, in seconds",
    "pause_share": "share of the time spent in pauses",
    "long_pause_count": "number of pauses of a second or more",
    "run_length": "mean number of words between pauses",
    "filler_rate": "fillers per 100 words",
    "repetition_rate": "repetitions per 100 words",
    "pitch_level": "median pitch, in semitones above 55 Hz",
    "pitch_range": "range of pitch, in semitones",
    "pitch_spread": "spread of pitch, in semitones",
    "pitch_slope": "drift of pitch between pauses, in semitones per second",
    "energy_spread": "spread of loudness, in decibels",
    "rhythm": "unevenness of syllable lengths (nPVI)",
    "confidence": "the recognizer's mean confidence",
    "unsure_share": "share of words that the recognizer was unsure of",
}


def measure_delivery(samples: np.ndarray, words: Sequence[Word]) -> dict[str, float]:
    """The FEATURES of a mono 16 kHz recording, from its first word to its last.

    Only the candidate counts: the turns of other voices are cut out, with the silence around them.
    A feature that cannot be measured is left out, such as the pitch of a whisper. With no words, all are.
    """
    if any(word.other_voice for word in words):
        samples, words = _own_turns(samples, words)
    if not words:
        return {}
    # These load librosa, which naming the features should not.
    from speechplag.features.delivery.prosody import measure_prosody
    from speechplag.features.delivery.sound import find_speech

    features = measure_words(words)
    if speech := find_speech(samples, words[0].start, words[-1].end):
        features |= measure_fluency(words, speech.run_times) | measure_prosody(speech)
    return {name: float(features[name]) for name in FEATURES if name in features}


def _own_turns(samples: np.ndarray, words: Sequence[Word]) -> tuple[np.ndarray, list[Word]]:
    pieces, moved, length = [samples[:0]], [], 0
    for is_other, group in groupby(words, key=lambda word: word.other_voice):
        if not is_other:
            turn = list(group)
            shift = length / SAMPLE_RATE - turn[0].start
            moved += [replace(word, start=word.start + shift, end=word.end + shift) for word in turn]
            pieces.append(samples[round(turn[0].start * SAMPLE_RATE) : round(turn[-1].end * SAMPLE_RATE)])
            length += len(pieces[-1])
    return np.concatenate(pieces), moved


@cache
def warm_up() -> None:
    """Load librosa now. That takes a second, which a caller can spend on something else."""
    measure_delivery(np.sin(np.arange(8000, dtype=np.float32) / 10), [Word("ah", 0, 0.5, 1)])
