"""Loudness, pitch and peaks, as librosa and SciPy define them. The tests hold each to its library's values.

Importing `librosa.yin` and `scipy.signal` takes longer than transcribing a recording, in every new worker.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def centered_frames(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Frame `i` is centered on sample `i * hop`, with silence beyond the ends."""
    return sliding_window_view(np.pad(samples, length // 2), length)[::hop]


def decibels_above(frames: np.ndarray, frequency: float, rate: int) -> np.ndarray:
    """Each frame's power from this frequency up: `librosa.power_to_db` of those bins of `librosa.stft`."""
    length = frames.shape[1]
    spectrum = np.fft.rfft(frames * np.hanning(length + 1)[:-1].astype(frames.dtype))
    spectrum = spectrum[:, np.fft.rfftfreq(length, 1 / rate) >= frequency]
    return 10 * np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2).sum(axis=1), 1e-10))


def yin_periods(frames: np.ndarray, shortest: int, longest: int, threshold: float) -> np.ndarray:
    """Each frame's period in samples, by YIN (de Cheveigné and Kawahara, 2002), as in `librosa.yin`."""
    size = 1 << (frames.shape[1] + longest).bit_length()
    spectrum = np.fft.rfft(frames, size)
    correlation = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, : longest + 1]
    # Column `i` is for a lag of `i + 1`. librosa counts no energy as shifted out at the first lag.
    shifted_out = np.cumsum(np.square(frames[:, :longest]), axis=1)
    shifted_out[:, 0] = 0
    difference = 2 * (correlation[:, :1] - correlation[:, 1:]) - shifted_out
    so_far = np.cumsum(difference, axis=1) / np.arange(1, longest + 1, dtype=frames.dtype)
    curve = (difference / (so_far + np.finfo(frames.dtype).tiny))[:, shortest - 1 :]

    # The first dip under the threshold, or else the deepest.
    around = np.pad(curve, [(0, 0), (1, 1)], constant_values=np.inf)
    is_dip = (curve < threshold) & (curve < around[:, :-2]) & (curve <= around[:, 2:])
    best = np.where(is_dip.any(axis=1), is_dip.argmax(axis=1), curve.argmin(axis=1))

    # The lowest point of the parabola through it and its neighbours, if it has both.
    inner = best.clip(1, curve.shape[1] - 2)
    before, at, after = (curve[np.arange(len(curve)), inner + step] for step in (-1, 0, 1))
    fall, bend = (before - after) / 2, before + after - 2 * at
    is_near = (inner == best) & (np.abs(fall) < np.abs(bend))
    return shortest + best + np.divide(fall, bend, out=np.zeros_like(fall), where=is_near)


def prominent_peaks(values: np.ndarray, *, prominence: float, distance: int, reach: int) -> np.ndarray:
    """`scipy.signal.find_peaks`, which seeks each peak's valleys within `reach` on either side."""
    moves = np.flatnonzero(np.diff(values))
    rises = values[moves + 1] > values[moves]
    peaks = ((moves[:-1] + 1 + moves[1:]) // 2)[rises[:-1] & ~rises[1:]]

    is_free, apart = np.ones(len(values), bool), []
    for peak in peaks[np.argsort(values[peaks])[::-1]].tolist():
        if is_free[peak]:
            apart.append(peak)
            is_free[max(0, peak - distance + 1) : peak + distance] = False
    peaks = np.array(sorted(apart), int)

    nearby = sliding_window_view(np.pad(values, reach, constant_values=np.inf), 2 * reach + 1)[peaks]
    sides = np.stack([nearby[:, reach::-1], nearby[:, reach:]])
    past_higher_ground = np.logical_or.accumulate(sides > values[peaks, None], axis=2)
    valleys = np.where(past_higher_ground, np.inf, sides).min(axis=2)
    return peaks[values[peaks] - valleys.max(axis=0) >= prominence]
