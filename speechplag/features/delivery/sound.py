"""Finds the stretches of speech in a recording, by loudness above its own noise.

Word times cannot do this: a recognizer stretches words over the pauses beside them.
"""

from dataclasses import dataclass

import librosa
import numpy as np

from speechplag.audio import SAMPLE_RATE
from speechplag.numba_cache import check_cached_kernels

check_cached_kernels()

#: Pitch and vowels lie well below 4 kHz, and halving the rate halves the work.
RATE = 8000
HOP = 80
FRAME_SECONDS = HOP / RATE
SHORTEST_PAUSE = 0.25
#: Anything shorter is a click.
SHORTEST_SOUND = 0.06

_WINDOW = 256
#: Mains hum and rumble lie below this, in Hz.
_LOWEST_FREQUENCY = 150
# A frame is sound if it is this many decibels above the noise, within limits below the loud frames.
# Noise at 15 dB SNR lies near the lower limit, so a quiet and a noisy room give the same pauses.
_ABOVE_NOISE = 4
_BELOW_LOUD = (24, 10)
#: Amplitudes below one step of 16-bit audio are silence.
_SILENCE = 2.0**-15


@dataclass(frozen=True, slots=True)
class SpeechFrames:
    #: At RATE. Frame `i` is centered on sample `i * HOP`.
    samples: np.ndarray
    #: Of each frame, in decibels.
    loudness: np.ndarray
    #: Whether each frame stands out from the noise.
    sounding: np.ndarray
    #: First frame and end frame of each stretch between pauses.
    runs: np.ndarray

    @property
    def run_times(self) -> np.ndarray:
        return self.runs * FRAME_SECONDS

    def run_of(self, frames: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.runs[:, 0], frames, side="right") - 1


def find_speech(samples: np.ndarray, start: float, end: float) -> SpeechFrames | None:
    """The speech between two times in seconds, or None if there is no sound to measure."""
    samples = samples[max(0, round(start * SAMPLE_RATE)) : round(end * SAMPLE_RATE)]
    if len(samples) < SHORTEST_SOUND * SAMPLE_RATE or np.ptp(samples) < _SILENCE:
        return None
    samples = librosa.resample(samples - samples.mean(), orig_sr=SAMPLE_RATE, target_sr=RATE)
    loudness = _loudness(samples)
    noise, loud = np.percentile(loudness, [5, 97])
    threshold = np.clip(noise + _ABOVE_NOISE, *(loud - np.array(_BELOW_LOUD)))
    sounds = stretches(loudness > threshold)
    sounds = sounds[np.diff(sounds)[:, 0] * FRAME_SECONDS >= SHORTEST_SOUND]
    if not len(sounds):
        return None
    sounding = np.zeros(len(loudness), bool)
    for first, last in sounds:
        sounding[first:last] = True
    is_pause = (sounds[1:, 0] - sounds[:-1, 1]) * FRAME_SECONDS >= SHORTEST_PAUSE
    runs = np.column_stack([sounds[np.r_[True, is_pause], 0], sounds[np.r_[is_pause, True], 1]])
    return SpeechFrames(samples, loudness, sounding, runs)


def stretches(flags: np.ndarray) -> np.ndarray:
    """The start and end of each stretch of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _loudness(samples: np.ndarray) -> np.ndarray:
    spectrum = librosa.stft(samples, n_fft=_WINDOW, hop_length=HOP)
    voice = spectrum[librosa.fft_frequencies(sr=RATE, n_fft=_WINDOW) >= _LOWEST_FREQUENCY]
    return librosa.power_to_db((np.abs(voice) ** 2).sum(axis=0), top_db=None)
