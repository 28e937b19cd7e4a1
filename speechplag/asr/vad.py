"""Voice activity detection (VAD): finds the speech in a recording, whatever its level."""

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


@dataclass(frozen=True)
class VadOptions:
    """A change to any default alters transcripts, so raise `settings.REVISION` with it."""

    #: A stretch is speech only if Silero's probability passes this somewhere in it.
    threshold: float = 0.5
    #: The stretch lasts, in both directions, as long as the probability stays above this.
    neg_threshold: float = 0.25
    #: A stretch of fewer blocks is a click.
    min_speech_blocks: int = 3
    #: A stretch is surely speech if it has this many blocks, or half as many and passes `sure_threshold`.
    sure_blocks: int = 14
    sure_threshold: float = 0.9
    #: Any other must lie within this many blocks of a sure one. Far off, it is typing or a cough.
    sure_reach: int = 32
    #: Before detection, the loudest syllable nearby is brought to this root mean square.
    target_level: float = 0.15
    #: A quieter recording is amplified only as much as one at this level.
    min_level: float = 1e-4
    #: How many blocks to each side count as nearby.
    level_reach: int = 90


@dataclass(frozen=True)
class VadResult:
    """A recording in blocks of 32 ms, at an even level."""

    blocks: Floats
    #: Whether each block is speech.
    spoken: Mask
    #: Root mean square of each block.
    level: Floats


class SileroVad:
    """Silero's voice activity detector, run on whole stretches at once."""

    def __init__(self, threads: int, options: VadOptions | None = None) -> None:
        self._options = options or VadOptions()
        model = packaged_file("silero_vad", "data/silero_vad_16k_sequence.onnx")
        self._graph = Graph(model, threads=threads, precision="f32")

    def __call__(self, samples: Samples) -> VadResult:
        options = self._options
        blocks = np.zeros((len(samples) // BLOCK + 1, BLOCK), np.float32)
        if len(samples):
            np.subtract(samples, samples.mean(), out=blocks.ravel()[: len(samples)])
        level = blocks.std(axis=1)
        gain = _even_gain(level, options)
        blocks *= gain[:, None]
        return VadResult(blocks, _spoken(self._speech_probs(blocks), options), level * gain)

    def _speech_probs(self, blocks: Floats) -> Floats:
        state = [np.zeros((1, 1, 128), np.float32) for _ in range(2)]
        probs = []
        for start in range(0, len(blocks), _BLOCKS_PER_CALL):
            rows = np.arange(start, min(start + _BLOCKS_PER_CALL, len(blocks)))
            heard = np.hstack([blocks[rows - 1, -_CONTEXT:] * (rows > 0)[:, None], blocks[rows]])
            prob, *state = (output.copy() for output in self._graph(heard, *state))
            probs.append(prob)
        return np.concatenate(probs)


def _spoken(probs: Floats, options: VadOptions) -> Mask:
    spoken, sure = np.zeros((2, len(probs)), bool)
    for start, end in runs(probs > options.neg_threshold):
        length, peak = end - start, probs[start:end].max()
        if length >= options.min_speech_blocks and peak > options.threshold:
            spoken[start:end] = True
            sure[start:end] = length * (2 if peak > options.sure_threshold else 1) >= options.sure_blocks
    near = widened(sure, options.sure_reach)
    for start, end in runs(spoken):
        spoken[start:end] = near[start:end].any()
    return spoken


def _even_gain(level: Floats, options: VadOptions) -> Floats:
    """A slowly changing gain that brings the loudest syllable within a few seconds to one level."""
    # The median passes over clicks.
    syllables = np.median(_neighbours(level, 2), axis=1)
    loudest = np.maximum(_neighbours(syllables, options.level_reach).max(axis=1), options.min_level)
    smooth = np.exp(_neighbours(np.log(loudest), options.level_reach // 2).mean(axis=1))
    return (options.target_level / smooth).astype(np.float32)


def _neighbours(values: NDArray, reach: int) -> NDArray:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)


def widened(mask: Mask, reach: int) -> Mask:
    return np.asarray(_neighbours(mask, reach).any(axis=1))


def runs(mask: Mask) -> list[list[int]]:
    """[start, end) of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
