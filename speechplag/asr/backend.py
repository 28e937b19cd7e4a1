"""What a device has to provide. Everything else about recognition is the same on all devices."""

import ctypes
import sys
import warnings
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from speechplag.asr.checkpoint import Floats, WhisperConfig
from speechplag.errors import ModelError

Integers = NDArray[np.int64]

#: Whisper was trained to write at most this many tokens for a window, its prompt included.
MAX_TOKENS = 228


class WindowBatch(Protocol):
    """Windows that are decoded together, each in its own slot and blind to the others."""

    def encode(self, slot: int, mel: Floats, seconds: float) -> None:
        """Put a window with this much sound in a slot. Threads may fill different slots at once."""

    def rows(self, slot: int) -> Integers:
        """For each of a window's 1500 positions, the row that stands for it. Neighbours may share one."""

    def split(self, parts: int) -> Sequence[tuple[slice, WindowBatch]]:
        """Before the first step: at most this many batches for different threads, and the slots in each."""

    def step(self, slots: Integers, tokens: Integers, position: int) -> tuple[Floats, Floats]:
        """Give each of these slots its token at `position`.

        Returns logits (slots, vocabulary), valid until the next step, and the alignment heads'
        attention (slots, heads, rows).
        """


class Backend(Protocol):
    config: WhisperConfig
    #: How many windows are best decoded together.
    batch_size: int

    def batch(self, size: int) -> WindowBatch: ...


def even_slices(length: int, parts: int) -> list[slice]:
    """This many slices of about equal length, or fewer if some would be empty."""
    parts = min(parts, length)
    return [slice(i * length // parts, (i + 1) * length // parts) for i in range(parts)]


def choose_device(device: str) -> str:
    if device == "cpu" or (device == "auto" and not _has_cuda_driver()):
        return "cpu"
    chosen = "cuda" if device == "auto" else device
    failure = _try_device(chosen)
    if not failure:
        return chosen
    if device == "auto":
        return "cpu"
    raise ModelError(f"PyTorch cannot use the device {device} ({failure}); use --device cpu")


def _try_device(device: str) -> str:
    """Why the device cannot compute, or empty. PyTorch also counts cards that it is too new for."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(8, 8, dtype=torch.float16, device=device)
            (ones @ ones).sum().item()
    except Exception as error:  # Its class depends on the build and the driver.
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return ""


def _has_cuda_driver() -> bool:
    # Asking torch would take longer than transcribing several recordings.
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
