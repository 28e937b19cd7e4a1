"""Decides which of a recording's channels hold the same speech, and makes one sound of those."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

_BLOCK = 512
# Speech is at least this much stronger in its loud moments than in its quiet ones; hum and hiss are not.
_LIVELY_POWER_RATIO = 8.0
#: Waves that correlate as well as this differ only in level, sign and rounding.
_SAME_WAVE = 0.98
#: Channels hold the same speech if their spectra rise and fall together as well as this, at some delay.
_SAME_SPEECH = 0.35
#: In blocks: two seconds.
_LONGEST_DELAY = 64
#: In bins of 31 Hz.
_BAND_EDGES = (4, 8, 12, 17, 23, 31, 42, 56, 76, 108)
#: Two microphones serve two speakers if each is at times the louder, by this many decibels in all.
_BALANCE_SWING = 12.0


class Channel(NamedTuple):
    #: Counted from 1 across all sound tracks.
    number: int
    samples: Samples


def distinct_channels(channels: Samples) -> list[Channel]:
    """One sound for each different speech in these (channels, samples). There is always at least one."""
    if len(channels) == 1:
        return [Channel(1, channels[0])]
    numbered = [Channel(number, samples) for number, samples in enumerate(channels, 1)]
    lively = [channel for channel in numbered if _is_lively(channel.samples)]
    if not lively:
        return [Channel(1, mix(list(channels)))]
    distinct: list[Channel] = []
    for channel in lively:
        for i, earlier in enumerate(distinct):
            if (joined := _joined(earlier.samples, channel.samples)) is not None:
                distinct[i] = Channel(earlier.number, joined)
                break
        else:
            distinct.append(channel)
    return distinct


def mix(sounds: list[Samples]) -> Samples:
    """Their average, with any that would cancel the others turned over."""
    if len(sounds) == 1:
        return sounds[0]
    mixed = sounds[0].copy()
    for sound in sounds[1:]:
        mixed += sound if _dot(mixed, sound) >= 0 else -sound
    mixed /= len(sounds)
    return mixed


def _joined(one: Samples, other: Samples) -> Samples | None:
    """One sound for two channels, or None if they hold different speech."""
    if abs(_dot(one, other)) > _SAME_WAVE * np.sqrt(_dot(one, one) * _dot(other, other)):
        return mix([one, other])
    bands = _bands(one), _bands(other)
    likeness, delay = _likeness(*bands)
    if likeness < _SAME_SPEECH:
        return None
    levels = [10 * np.log10(power.sum(axis=1)) for power in bands]
    loud = [np.percentile(level, 95) for level in levels]
    if abs(delay) <= 1 and _swing(levels[0] - loud[0], levels[1] - loud[1]) > _BALANCE_SWING:
        # At equal levels, or whoever has the weaker microphone would pass for a neighbour.
        gains = 10 ** ((min(loud) - np.array(loud)) / 20)
        return mix([one * float(gains[0]), other * float(gains[1])])
    # Mixing a copy in would make an echo. The earlier is true to time; echo and noise fill the pauses.
    if abs(delay) > 1:
        return one if delay > 0 else other
    depths = [top - np.percentile(level, 30) for top, level in zip(loud, levels, strict=True)]
    return one if depths[0] >= depths[1] else other


def _dot(one: Samples, other: Samples) -> float:
    # A matrix product would wake BLAS's threads on cores that are already busy.
    return float(np.einsum("i,i", one, other, dtype=np.float64))


def _blocks(sound: Samples) -> Samples:
    return sound[: len(sound) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)


def _is_lively(sound: Samples) -> bool:
    if len(sound) < _BLOCK:
        return False
    # Differences weigh down rumble, whose level wanders by itself.
    quiet, loud = np.percentile(np.diff(_blocks(sound)).var(axis=1), [10, 99.5])
    return bool(loud > _LIVELY_POWER_RATIO * quiet)


def _bands(sound: Samples) -> NDArray:
    """(blocks, bands) of power, with the noise smoothed over."""
    spectrum = np.fft.rfft(_blocks(sound) * np.hanning(_BLOCK).astype(np.float32))[:, : _BAND_EDGES[-1]]
    power = np.add.reduceat(np.abs(spectrum) ** 2, _BAND_EDGES[:-1], axis=1)
    noise, loud = np.percentile(power, [20, 99.5], axis=0)
    return power + 2 * noise + 1e-4 * loud + 1e-20


def _likeness(one: NDArray, other: NDArray) -> tuple[float, int]:
    """The best correlation of two channels' changes in level, and by how many blocks `other` is late."""
    first, second = (np.log(power[3:] / power[:-3]) for power in (one, other))
    size = len(first) + _LONGEST_DELAY
    spectra = np.fft.rfft(first, size, axis=0).conj() * np.fft.rfft(second, size, axis=0)
    delays = np.arange(-_LONGEST_DELAY, _LONGEST_DELAY + 1)
    products = np.fft.irfft(spectra.sum(axis=1), size)[delays % size]
    scale = np.sqrt(np.square(first).sum() * np.square(second).sum()) + 1e-20
    return float(products.max() / scale), int(delays[products.argmax()])


def _swing(one: NDArray, other: NDArray) -> float:
    """How far the balance moves, from second to second, between levels whose loud moments are at 0."""
    starts = np.arange(0, len(one), 32)
    peaks = np.maximum.reduceat(np.array([one, other]), starts, axis=1)
    balance = (peaks[0] - peaks[1])[peaks.max(axis=0) > -10]
    return float(np.ptp(np.percentile(balance, [5, 95])))
