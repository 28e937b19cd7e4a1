"""Squeezes the pauses out of a recording, and cuts what remains into Whisper's 30 s windows."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechplag.asr.vad import BLOCK_SECONDS, Mask, VadResult, runs, widened
from speechplag.audio import Samples

LONGEST_BLOCKS = int(30 / BLOCK_SECONDS)
# Kept around speech: the detector is late for soft beginnings, and Whisper needs to hear a pause.
_MARGIN = 9
# How far a cut may move to find a pause.
_LEEWAY = int(3.5 / BLOCK_SECONDS)


@dataclass(frozen=True, eq=False)
class Window:
    """Blocks of one recording that Whisper hears together."""

    speech: VadResult
    #: Which blocks, in order. This is also the way back to the recording's own time.
    places: NDArray[np.intp]

    @property
    def samples(self) -> Samples:
        return self.speech.blocks[self.places].ravel()

    @property
    def seconds(self) -> float:
        return len(self.places) * BLOCK_SECONDS

    @property
    def spoken(self) -> Mask:
        return self.speech.spoken[self.places]

    def part(self, start: int, end: int | None = None) -> Window:
        return Window(self.speech, self.places[start:end])

    def halves(self) -> list[Window]:
        third = len(self.places) // 3
        cut = self.best_cut(third, 2 * third)
        return [self.part(0, cut), self.part(cut)]

    def best_cut(self, first: int, last: int) -> int:
        """The block from `first` to `last` to cut before: in the longest pause, or else the quietest."""
        choice = self.part(first, last + 1)
        steps = np.diff(choice.places, prepend=choice.places[0])
        pauses = runs(~choice.spoken)
        if pauses:
            start, end = max(pauses, key=lambda pause: steps[pause[0] : pause[1]].sum())
            joined = steps[start:end].max() > 1
            return first + start + (int(steps[start:end].argmax()) if joined else (end - start) // 2)
        level = np.pad(self.speech.level[choice.places], 1, mode="edge")
        return first + int(np.convolve(level, np.ones(3), "valid").argmin())

    def original_times(self, start: float, end: float) -> tuple[float, float]:
        """Where a word lies in the recording. One that straddles a pause goes to its longer side."""
        first = min(int(start / BLOCK_SECONDS), len(self.places) - 1)
        piece = self.part(first, max(first + 1, round(end / BLOCK_SECONDS)))
        stretches = runs(piece.spoken) or [[0, 1]]
        low, high = max(stretches, key=lambda stretch: stretch[1] - stretch[0])
        return piece.places[low] * BLOCK_SECONDS, (piece.places[high - 1] + 1) * BLOCK_SECONDS


def cut_windows(speech: VadResult) -> list[Window]:
    """Windows of about equal length, which cost least, cut in pauses. Each kept block is in exactly one."""
    rest = Window(speech, np.flatnonzero(widened(speech.spoken, _MARGIN)))
    windows = []
    while (length := len(rest.places)) > LONGEST_BLOCKS:
        share = length // math.ceil(length / (LONGEST_BLOCKS - _LEEWAY))
        cut = rest.best_cut(share - _LEEWAY, share + _LEEWAY)
        windows.append(rest.part(0, cut))
        rest = rest.part(cut)
    return [*windows, rest] if length else []
