"""Whisper's log-mel spectrogram, without torch."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechplag.asr.checkpoint import POSITIONS, Floats, packaged_file
from speechplag.audio import Samples

_SIZE, _HOP = 400, 160
_FRAMES = 2 * POSITIONS
_HANN = np.hanning(_SIZE + 1)[:-1].astype(np.float32)


def log_mel(samples: Samples, mels: int) -> Floats:
    """(mels, 3000) for up to 30 s of sound, followed by silence."""
    power = mel_power(samples, mels)
    logs = np.log10(np.maximum(np.pad(power, [(0, 0), (0, _FRAMES - power.shape[1])]), 1e-10))
    return (np.maximum(logs, logs.max() - 8) + 4) / 4


def mel_power(samples: Samples, mels: int) -> Floats:
    """(mels, frames of 10 ms) for up to 30 s of sound."""
    padded = np.pad(np.pad(samples, (0, _SIZE)), (_SIZE // 2, 0), mode="reflect")
    spectrum = np.fft.rfft(sliding_window_view(padded, _SIZE)[::_HOP][:_FRAMES] * _HANN)
    power = np.ascontiguousarray((spectrum.real**2 + spectrum.imag**2).T)
    mel = np.empty((mels, power.shape[1]), np.float32)
    # Band by band, because a matrix product would wake BLAS's threads on cores that are already busy.
    for band, (first, weights) in zip(mel, _filters(mels), strict=True):
        band[:] = np.einsum("f,ft->t", weights, power[first : first + len(weights)])
    return mel


@cache
def _filters(mels: int) -> list[tuple[int, Floats]]:
    with np.load(packaged_file("whisper", "assets/mel_filters.npz")) as file:
        return [(int((row > 0).argmax()), row[row > 0]) for row in file[f"mel_{mels}"]]
