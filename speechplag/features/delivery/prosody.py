"""Pitch, loudness and rhythm."""

import librosa
import numpy as np
from scipy.signal import find_peaks

from speechplag.features.delivery.sound import FRAME_SECONDS, HOP, RATE, SpeechFrames, stretches

LOWEST_PITCH, HIGHEST_PITCH = 60, 500
#: Semitones are counted from this frequency.
BASE_PITCH = 55

_PITCH_WINDOW = 360
#: Pitch is estimated at every second frame.
_PITCH_STEP = 2
_FRAMES_AT_ONCE = 512
#: A voiced frame correlates at least this well with itself one period later.
_VOICED_FROM = 0.6
#: A voice moves less than this many semitones in a step, and holds for this many steps.
_LARGEST_STEP, _FEWEST_STEPS = 2.5, 3
#: Estimates this many semitones from the median are octave errors or creak.
_FARTHEST = 9
_FEWEST_PITCHES = 10
#: A syllable is a peak of loudness this many decibels high, and this many frames from the next.
_SYLLABLE_PROMINENCE, _SYLLABLE_FRAMES = 3, 8


def measure_prosody(speech: SpeechFrames) -> dict[str, float]:
    return _pitch(speech) | _rhythm(speech) | {"energy_spread": speech.loudness[speech.sounding].std()}


def _pitch(speech: SpeechFrames) -> dict[str, float]:
    frames, semitones = track_pitch(speech)
    if len(frames) < _FEWEST_PITCHES:
        return {}
    low, median, high = np.percentile(semitones, [5, 50, 95])
    # One slope for all runs, each at its own height: pitch starts afresh after a pause.
    runs = speech.run_of(frames)
    centers = np.bincount(runs, frames) / np.bincount(runs).clip(min=1)
    times = (frames - centers[runs]) * FRAME_SECONDS
    return {
        "pitch_level": median,
        "pitch_range": high - low,
        "pitch_spread": semitones.std(),
        "pitch_slope": times @ semitones / (times @ times),
    }


def track_pitch(speech: SpeechFrames) -> tuple[np.ndarray, np.ndarray]:
    """The voiced frames, and the pitch of each in semitones."""
    padded = np.pad(speech.samples, _PITCH_WINDOW // 2)
    windows = librosa.util.frame(padded, frame_length=_PITCH_WINDOW, hop_length=HOP * _PITCH_STEP, axis=0)
    sounding = np.flatnonzero(speech.sounding[::_PITCH_STEP])
    semitones = np.full(len(windows), np.nan)
    for start in range(0, len(sounding), _FRAMES_AT_ONCE):
        steps = sounding[start : start + _FRAMES_AT_ONCE]
        semitones[steps] = _semitones(windows[steps])
    steady = np.zeros(len(semitones), bool)
    for first, last in stretches(np.abs(np.diff(semitones)) < _LARGEST_STEP):
        steady[first : last + 1] = last + 1 - first >= _FEWEST_STEPS
    if steady.any():
        steady &= np.abs(semitones - np.median(semitones[steady])) < _FARTHEST
    return np.flatnonzero(steady) * _PITCH_STEP, semitones[steady]


def _semitones(windows: np.ndarray) -> np.ndarray:
    """The pitch of each window, or NaN. YIN names a pitch even for noise, so its answer is checked."""
    pitches = librosa.yin(
        windows, fmin=LOWEST_PITCH, fmax=HIGHEST_PITCH, sr=RATE,
        frame_length=_PITCH_WINDOW, trough_threshold=0.25, center=False,
    )[:, 0]  # fmt: skip
    width = _PITCH_WINDOW - RATE // LOWEST_PITCH - 2
    shifted = librosa.util.frame(windows, frame_length=width, hop_length=1)
    now, later = windows[:, :width], shifted[np.arange(len(windows)), :, np.rint(RATE / pitches).astype(int)]
    voiced = np.vecdot(now, later) > _VOICED_FROM * np.sqrt(np.vecdot(now, now) * np.vecdot(later, later))
    return np.where(voiced, 12 * np.log2(pitches / BASE_PITCH), np.nan)


def _rhythm(speech: SpeechFrames) -> dict[str, float]:
    """The normalized pairwise variability index of the times from syllable to syllable."""
    # The window keeps the search for each peak's valleys from crossing the whole recording.
    peaks, _ = find_peaks(
        speech.loudness, prominence=_SYLLABLE_PROMINENCE, distance=_SYLLABLE_FRAMES, wlen=101
    )
    peaks = peaks[speech.sounding[peaks]]
    runs, lengths = speech.run_of(peaks), np.diff(peaks)
    contrasts = (200 * np.abs(np.diff(lengths)) / (lengths[1:] + lengths[:-1]))[runs[2:] == runs[:-2]]
    return {"rhythm": contrasts.mean()} if len(contrasts) else {}
