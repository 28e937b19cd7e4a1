"""Learns models/voices.npz from recordings that each hold one speaker.

python -m scripts.models.train_voices ../shared/data/learner_audio/*.flac --out models/voices.npz
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scripts.data.rooms import changed, repitched
from speechplag.asr.speaker_embedding import SpeakerModel, cepstral_statistics
from speechplag.asr.vad import SileroVad
from speechplag.audio import SAMPLE_RATE, Samples, load_audio

PIECE_SECONDS = 2
VERSIONS = 12
#: The share of the mean variance that is added in every direction, as so few speakers show only some.
SHRINKAGE = 0.1


def statistics(speech: Samples) -> np.ndarray:
    """(versions, pieces, features) of one speaker. The first version is unchanged."""
    rng = np.random.default_rng(len(speech))
    pieces = len(speech) // (PIECE_SECONDS * SAMPLE_RATE)
    pitches = [speech, speech, repitched(speech, -rng.uniform(2, 4)), repitched(speech, rng.uniform(2, 4))]
    versions = [speech, *(changed(pitches[i % 4], rng) for i in range(VERSIONS))]
    return np.array([[cepstral_statistics(p) for p in np.array_split(v, pieces)] for v in versions])


def fit(speakers: Sequence[np.ndarray]) -> SpeakerModel:
    within = np.vstack([(s - s.mean(axis=(0, 1))).reshape(-1, s.shape[2]) for s in speakers])
    variances, directions = np.linalg.eigh(np.cov(within.T))
    projection = (directions / np.sqrt((variances + SHRINKAGE * variances.mean()) * len(variances))).T
    noise = PIECE_SECONDS * np.mean([(s[0] @ projection.T).var(axis=0, ddof=1).sum() for s in speakers])
    return SpeakerModel(projection.astype(np.float32), float(noise))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--out", required=True, type=Path)
    args = parser.parse_args()
    speeches = map(SileroVad(1), map(load_audio, args.recordings))
    model = fit([statistics(speech.blocks[speech.spoken].ravel()) for speech in speeches])
    np.savez(args.out, projection=model.projection, noise=model.noise)


if __name__ == "__main__":
    main()
