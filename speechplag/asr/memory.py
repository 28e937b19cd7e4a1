"""Gives memory that recognition no longer needs back to the system."""

import ctypes
import mmap
import sys
from typing import Any

from numpy.typing import NDArray


def release_pages(mapped: NDArray[Any] | None) -> None:
    """For an unchanged array that is mapped from a file. What is used again is read again."""
    if mapped is not None and isinstance(mapped.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        mapped.base.madvise(mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """glibc keeps what each thread frees for that thread alone, and OpenVINO has dozens of threads."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
