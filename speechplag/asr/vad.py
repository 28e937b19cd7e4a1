"""Finds the speech in a recording, whatever its level."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechplag.asr.checkpoint import Floats, packaged_file
from speechplag.asr.runtime import Graph
from speechplag.audio import SAMPLE_RATE, Samples

Mask = NDArray[np.bool_]

#: Samples in a block, the unit in which speech is found and pauses are cut.
BLOCK = 512
BLOCK_SECONDS = BLOCK / SAMPLE_RATE

_CONTEXT = 64
_BLOCKS_PER_CALL = 256
# A stretch is speech while the detector stays above the first figure, if it once passes the second.
_POSSIBLE, _LIKELY = 0.25, 0.5
_SHORTEST_BLOCKS = 3
_TARGET_LEVEL = 0.15
_QUIETEST_LEVEL = 1e-4
_LEVEL_REACH = 90


@dataclass(frozen=True)
class Speech:
    """A recording in blocks of 32 ms, at an even level."""

    blocks: Floats
    spoken: Mask
    #: Root mean square of each block.
    level: Floats


class SpeechFinder:
    """Silero's voice activity detector, run on whole stretches at once."""

    def __init__(self, threads: int) -> None:
        model = packaged_file("silero_vad", "data/silero_vad_16k_sequence.onnx")
        self._graph = Graph(model, threads=threads, precision="f32")

    def __call__(self, samples: Samples) -> Speech:
        blocks = np.zeros((len(samples) // BLOCK + 1, BLOCK), np.float32)
        if len(samples):
            np.subtract(samples, samples.mean(), out=blocks.ravel()[: len(samples)])
        level = blocks.std(axis=1)
        gain = _even_gain(level)
        blocks *= gain[:, None]
        chance = self._chances(blocks)
        spoken = np.zeros(len(blocks), bool)
        for start, end in runs(chance > _POSSIBLE):
            spoken[start:end] = end - start >= _SHORTEST_BLOCKS and chance[start:end].max() > _LIKELY
        return Speech(blocks, spoken, level * gain)

    def _chances(self, blocks: Floats) -> Floats:
        state = [np.zeros((1, 1, 128), np.float32) for _ in range(2)]
        chances = []
        for start in range(0, len(blocks), _BLOCKS_PER_CALL):
            rows = np.arange(start, min(start + _BLOCKS_PER_CALL, len(blocks)))
            heard = np.hstack([blocks[rows - 1, -_CONTEXT:] * (rows > 0)[:, None], blocks[rows]])
            chance, *state = (output.copy() for output in self._graph(heard, *state))
            chances.append(chance)
        return np.concatenate(chances)


def _even_gain(level: Floats) -> Floats:
    """A slowly changing gain that brings the loudest syllable within a few seconds to one level."""
    # The median passes over clicks.
    syllables = np.median(_neighbours(level, 2), axis=1)
    loudest = np.maximum(_neighbours(syllables, _LEVEL_REACH).max(axis=1), _QUIETEST_LEVEL)
    smooth = np.exp(_neighbours(np.log(loudest), _LEVEL_REACH // 2).mean(axis=1))
    return (_TARGET_LEVEL / smooth).astype(np.float32)


def _neighbours(values: NDArray, reach: int) -> NDArray:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def widened(mask: Mask, reach: int) -> Mask:
    return np.asarray(_neighbours(mask, reach).any(axis=1))


def runs(mask: Mask) -> list[list[int]]:
    """[start, end) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
