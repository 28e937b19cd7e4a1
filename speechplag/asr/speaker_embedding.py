"""Describes a voice by the statistics of its mel cepstrum, whatever its level.

Within-class covariance normalization (WCCN) then shrinks the directions in which one voice varies by itself:
with the words, the room, noise and mood. `scripts/models/train_voices.py` learns those directions.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from speechplag.asr.checkpoint import Floats
from speechplag.asr.mel import mel_power
from speechplag.audio import Samples
from speechplag.io.shipped import shipped

_MELS, _MEANS, _SPREADS = 80, 49, 20
#: Whatever lies 55 dB below the strongest band is the room's, not the voice's.
_FLOOR = 10**-5.5
# The cosine transform, less its first row, which is the level.
_COSINES = np.cos(np.pi / _MELS * np.outer(np.arange(1, _MEANS + 1), np.arange(_MELS) + 0.5)).astype("f4")


def cepstral_statistics(speech: Samples) -> Floats:
    """The means and standard deviations of the cepstrum of up to 30 s of speech without pauses."""
    power = mel_power(speech, _MELS)
    cepstrum = np.einsum("cm,mt->ct", _COSINES, np.log10(power + _FLOOR * power.max() + 1e-20))
    return np.concatenate([cepstrum.mean(axis=1), cepstrum[:_SPREADS].std(axis=1)])


@dataclass(frozen=True)
class SpeakerModel:
    projection: Floats
    #: How far the embedding of one second of speech lies from its voice's by chance, squared.
    noise: float

    def embed(self, speech: Samples) -> Floats:
        return np.einsum("ij,j->i", self.projection, cepstral_statistics(speech))


@cache
def shipped_speaker_model() -> SpeakerModel:
    with np.load(shipped("voices.npz")) as file:
        return SpeakerModel(file["projection"], float(file["noise"]))
