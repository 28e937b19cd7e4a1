"""The signal processing gives the values of the libraries that define it."""

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.signal import find_peaks

from speechplag.audio import load_audio
from speechplag.features.delivery.dsp import centered_frames, decibels_above, prominent_peaks, yin_periods

RATE = 8000


@pytest.fixture(scope="module")
def sound(pytestconfig):
    """Speech, then hiss, then tones at both limits of the range of pitch."""
    speech = load_audio(pytestconfig.rootpath / "sample_audio" / "answer01.mp3")[: 20 * RATE : 2]
    tones = [np.sin(2 * np.pi * pitch * np.arange(RATE) / RATE) for pitch in (58, 510)]
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE)
    return np.concatenate([speech, hiss, *tones], dtype=np.float64)


def test_loudness_is_librosas(sound):
    spectrum = librosa.stft(sound, n_fft=256, hop_length=80)
    power = np.abs(spectrum[librosa.fft_frequencies(sr=RATE, n_fft=256) >= 150]) ** 2
    expected = librosa.power_to_db(power.sum(axis=0), top_db=None)
    assert decibels_above(centered_frames(sound, 256, 80), 150, RATE) == approx(expected)


def test_pitch_is_librosas(sound):
    expected = librosa.yin(
        sound, fmin=60, fmax=500, sr=RATE, frame_length=360, hop_length=160, trough_threshold=0.25
    )
    frames = centered_frames(sound, 360, 160)
    sounding = frames.any(axis=1)
    assert RATE / yin_periods(frames[sounding], 16, 134, 0.25) == approx(expected[sounding])


@given(st.lists(st.integers(0, 9), min_size=1, max_size=80), st.integers(1, 9), st.integers(1, 12))
def test_peaks_are_scipys_with_plateaus_and_ties_too(heights, distance, reach):
    values = np.array(heights, float)
    expected, _ = find_peaks(values, prominence=3, distance=distance, wlen=2 * reach + 1)
    assert prominent_peaks(values, prominence=3, distance=distance, reach=reach).tolist() == expected.tolist()
