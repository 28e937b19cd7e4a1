"""Arrays in a cache folder, which load without being copied."""

from pathlib import Path

import numpy as np


def save_arrays(folder: Path, **arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", np.ascontiguousarray(array))


def load_array(folder: Path, name: str) -> np.ndarray:
    # A copy-on-write map is writable, so the kernels compiled for fresh arrays serve it too.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))
