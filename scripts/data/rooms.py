"""Simulates how one voice changes: with distance, noise, the microphone and mood."""

import subprocess

import numpy as np
from scipy import signal

from speechplag.audio import SAMPLE_RATE, Samples


def noisy(samples: Samples, rng: np.random.Generator) -> Samples:
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.95)], rng.standard_normal(len(samples)))
    return samples + noise / noise.std() * samples.std() * 10 ** (-rng.uniform(12, 30) / 20)


def muffled(samples: Samples, rng: np.random.Generator) -> Samples:
    return signal.lfilter(*signal.butter(1, rng.uniform(500, 4000), fs=SAMPLE_RATE), samples)


def thin(samples: Samples, rng: np.random.Generator) -> Samples:
    return signal.lfilter(*signal.butter(1, rng.uniform(100, 600), "high", fs=SAMPLE_RATE), samples)


def reverberant(samples: Samples, rng: np.random.Generator) -> Samples:
    response = rng.standard_normal(4000) * np.exp(-np.arange(4000) / rng.uniform(400, 1000))
    response *= rng.uniform(0.3, 1) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)]


def retuned(samples: Samples, rng: np.random.Generator) -> Samples:
    """Up to a semitone higher and faster, or lower and slower."""
    return signal.resample_poly(samples, int(rng.integers(47, 54)), 50)


def repitched(samples: Samples, semitones: float) -> Samples:
    """The same throat at another pitch, as between talking and reading. Needs ffmpeg with Rubber Band."""
    raw = ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-ac", "1"]
    shift = f"rubberband=pitch={2 ** (semitones / 12)}:formant=preserved"
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", shift, *raw, "-"]
    return np.frombuffer(subprocess.check_output(command, input=samples.tobytes()), np.float32)


def changed(samples: Samples, rng: np.random.Generator) -> Samples:
    """The same speech with some of these changes, at the same level."""
    level = samples.std()
    for change in (retuned, reverberant, muffled, thin, noisy):
        if rng.random() < 0.4:
            samples = change(samples, rng)
    return (samples * level / samples.std()).astype(np.float32)
