import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.signal import lfilter

from speechplag.audio import load_audio
from speechplag.features.delivery import FEATURES, measure_delivery
from speechplag.records import Word

RATE = 16_000


def voice(seconds, pitch=150, to=None):
    """A buzz with ten harmonics, gliding evenly in semitones."""
    phase = 2 * np.pi * np.cumsum(np.geomspace(pitch, to or pitch, round(seconds * RATE))) / RATE
    return 0.1 * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 11))


def silence(seconds):
    return np.zeros(round(seconds * RATE))


def syllables(lengths):
    """Swells of loudness whose peaks are `lengths` seconds apart."""
    times = np.arange(round(sum(lengths) * RATE)) / RATE
    turns = np.interp(times, np.cumsum([0, *lengths]), np.arange(len(lengths) + 1))
    return voice(sum(lengths)) * (0.6 + 0.4 * np.cos(2 * np.pi * turns))


def with_noise(samples, color, decibels=15):
    noise = np.random.default_rng(0).normal(size=len(samples))
    if color == "rumble":
        noise = lfilter([1], [1, -0.95], noise)
    if color == "hum":
        noise = 0.1 * noise + np.sin(2 * np.pi * 50 * np.arange(len(samples)) / RATE)
    return samples + noise * np.sqrt(
        np.mean(samples[samples != 0] ** 2) / noise.var() / 10 ** (decibels / 10)
    )


def measure(*parts, text="one two three"):
    """The words fill the recording with no gap, as a recognizer's often do."""
    samples = np.concatenate(parts).astype(np.float32)
    edges = np.linspace(0, len(samples) / RATE, len(text.split()) + 1)
    return measure_delivery(
        samples, [Word(w, edges[i], edges[i + 1], 0.9) for i, w in enumerate(text.split())]
    )


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("color", [None, "white", "rumble", "hum"])
def test_pauses_and_rates_in_quiet_and_at_15_db(color, gain):
    # Ten seconds from first sound to last, with pauses of 0.5, 1.5 and 0.4. A gap of 0.1 is no pause.
    lengths = [2, 2, 0.5, 2, 1.5, 1, 0.1, 1, 0.4, 1.5, 3]
    samples = gain * np.concatenate([voice(n) if i % 2 else silence(n) for i, n in enumerate(lengths)])
    features = measure(with_noise(samples, color) if color else samples, text="um " + "red green " * 10)
    assert (features["pause_count"], features["long_pause_count"], features["run_length"]) == (3, 1, 5)
    assert features["pause_length"] == approx(0.8, abs=0.04)
    assert features["pause_share"] == approx(0.24, abs=0.015)
    assert features["speech_rate"] == approx(2, rel=0.01)
    assert features["articulation_rate"] == approx(20 / 7.6, rel=0.02)


def test_unbroken_speech_has_no_pause():
    features = measure(syllables([0.25] * 20))
    assert (features["pause_count"], features["pause_share"], features["pause_length"]) == (0, 0, 0)


def test_a_click_does_not_split_a_pause():
    features = measure(voice(1), silence(0.6), voice(0.01), silence(0.6), voice(1))
    assert (features["pause_count"], features["long_pause_count"]) == (1, 1)


def test_sound_outside_the_words_is_ignored():
    samples = np.concatenate([voice(1, 300), silence(1), voice(2, 110), silence(1), voice(1, 300)])
    features = measure_delivery(samples.astype(np.float32), [Word("hello", 1.9, 4.1, 1)])
    assert features["pause_count"] == 0
    assert features["pitch_range"] < 0.1


@pytest.mark.parametrize("pitch", [70, 110, 220, 440])
@pytest.mark.parametrize("noisy", [False, True])
def test_steady_pitch(pitch, noisy):
    features = measure(with_noise(voice(2, pitch), "white") if noisy else voice(2, pitch))
    assert features["pitch_level"] == approx(12 * np.log2(pitch / 55), abs=0.15)
    assert features["pitch_range"] < 0.3
    assert features["pitch_slope"] == approx(0, abs=0.05)


@pytest.mark.parametrize(("start", "end", "slope"), [(110, 220, 4), (300, 150, -4)])
def test_glides_of_an_octave(start, end, slope):
    glide = voice(3, start, end)
    features = measure(with_noise(np.concatenate([glide, silence(1), glide]), "white"))
    assert features["pitch_range"] == approx(0.9 * 12, abs=0.3)
    assert features["pitch_spread"] == approx(12 / np.sqrt(12), abs=0.1)
    assert features["pitch_slope"] == approx(slope, abs=0.1)


def test_hiss_has_no_pitch():
    hiss = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    assert "pitch_level" not in measure(hiss)
    assert measure(hiss, voice(1))["pitch_range"] < 0.3


def test_energy_spread_is_that_of_the_speech_alone():
    assert measure(voice(4), silence(2), voice(4))["energy_spread"] < 1.5
    assert measure(voice(4), silence(2), voice(4) * 10 ** (-12 / 20))["energy_spread"] == approx(6, abs=0.3)


def test_rhythm_is_the_npvi_of_syllable_lengths():
    assert measure(syllables([0.25] * 20))["rhythm"] < 5
    assert measure(syllables([0.2, 0.4] * 10))["rhythm"] == approx(100 * 0.2 / 0.3, abs=7)


@pytest.mark.parametrize(
    ("text", "fillers", "repetitions"),
    [
        ("I like my home town", 0, 0),
        ("Um, I, uh... I like my town.", 40, 20),
        ("I think I think that that that is all right", 0, 30),
        ("in the city in the city we all live well", 0, 10),
    ],
)
def test_fillers_and_repetitions_per_hundred_words(text, fillers, repetitions):
    features = measure(voice(1), text=text)
    assert (features["filler_rate"], features["repetition_rate"]) == (fillers, repetitions)


def test_confidence():
    words = [Word("word", 0, 1, probability) for probability in (1, 0.9, 0.7, 0.2)]
    features = measure_delivery(voice(1).astype(np.float32), words)
    assert (features["confidence"], features["unsure_share"]) == approx((0.7, 0.25))


def test_no_words_give_no_features_and_silence_gives_no_rate():
    assert measure_delivery(voice(1).astype(np.float32), []) == {}
    assert set(measure(silence(2))) == {"confidence", "unsure_share", "filler_rate", "repetition_rate"}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@given(
    st.lists(st.tuples(st.sampled_from([0, 1e-6, 1, 10]), st.floats(0.0001, 0.4)), max_size=5),
    st.lists(st.tuples(st.sampled_from(["um", "-", "go"]), st.floats(0, 0.2), st.floats(0, 2)), max_size=3),
)
def test_any_scrap_of_sound_gives_finite_features(parts, words):
    samples = np.concatenate([silence(0), *(gain * voice(seconds) for gain, seconds in parts)])
    features = measure_delivery(samples.astype(np.float32), [Word(*word, 0.5) for word in words])
    assert np.isfinite(list(features.values())).all()
    assert 0 <= features.get("pause_share", 0) < 1


@pytest.mark.parametrize("name", ["afrikaans1", "akan1", "arabic1"])
def test_real_speech_keeps_its_features_at_15_db(shared, name):
    samples = load_audio(shared / "data" / "recited_audio" / f"{name}.mp3")
    clean, noisy = measure(samples), measure(with_noise(samples, "white"))
    assert list(clean) == list(FEATURES)
    assert clean["pause_count"] >= 3
    assert noisy["pause_share"] == approx(clean["pause_share"], abs=0.04)
    assert noisy["pitch_level"] == approx(clean["pitch_level"], abs=0.5)


def test_naming_the_features_does_not_load_librosa():
    script = "import sys, speechplag.features.delivery; assert 'librosa' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
