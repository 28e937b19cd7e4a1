"""Makes numba compile a kernel again when its cached copy is damaged or outdated.

Left alone, numba raises on an index that it cannot unpickle, and runs damaged machine code. It also writes a
kernel's index entry before the kernel, so a kill in between leaves the entry pointing at an older one.
It has no hook for this, so three of its methods are replaced. The files stay readable by plain numba.
"""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import IndexDataCacheFile

_plain_load_index = IndexDataCacheFile._load_index
_CHECKSUM_LENGTH = 16


def check_cached_kernels() -> None:
    """Call this before any cached kernel runs. It covers librosa's as well as ours."""
    for name, method in {"_load_index": _load_index, "load": _load, "save": _save}.items():
        setattr(IndexDataCacheFile, name, method)


def _load_index(files: Any) -> dict[Any, str]:
    try:
        return dict(_plain_load_index(files))
    except Exception:  # Unpickling raises anything, as for a class that an upgrade has removed.
        return {}


def _load(files: Any, key: Any) -> Any:
    try:
        name = files._load_index()[key]
        data = Path(files._data_path(name)).read_bytes()
        # Plain numba, in another program, has a serial number in this place.
        checksum = name.split(".")[-2]
        if len(checksum) == _CHECKSUM_LENGTH and checksum != xxhash.xxh3_64_hexdigest(data):
            return None
        return pickle.loads(data)
    except Exception:
        return None


def _save(files: Any, key: Any, kernel: Any) -> None:
    data = files._dump(kernel)
    name = files._data_name(0).removesuffix("0.nbc") + f"{xxhash.xxh3_64_hexdigest(data)}.nbc"
    path = Path(files._data_path(name))
    # With a full disk, the kernel is only compiled again next time.
    with suppress(OSError):
        with files._open_for_write(str(path)) as file:
            file.write(data)
        index = files._load_index() | {key: name}
        files._save_index(index)
        for other in path.parent.glob(files._data_name(0).removesuffix("0.nbc") + "*.nbc"):
            if other.name not in index.values():
                other.unlink()
