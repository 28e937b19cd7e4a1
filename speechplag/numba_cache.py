"""Makes numba load cached kernels quickly, and compile one again when its copy is damaged or outdated.

Left alone, numba raises on an index that it cannot unpickle, and runs damaged machine code. It also writes a
kernel's index entry before the kernel, so a kill in between leaves the entry pointing at an older one. And
before its first load it sets up its whole compiler and imports SciPy, which is a fifth of a second.
It has no hook for any of this, so four of its methods are replaced. The files stay readable by plain numba.
"""

import io
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import Cache, IndexDataCacheFile
from numba.core.environment import _rebuild_env
from numba.core.runtime import rtsys

_plain_load_index, _plain_load_overload = IndexDataCacheFile._load_index, Cache.load_overload
_CHECKSUM_LENGTH = 16


def check_cached_kernels() -> None:
    """Call this before any cached kernel runs."""
    for name, method in {"_load_index": _load_index, "load": _load, "save": _save}.items():
        setattr(IndexDataCacheFile, name, method)
    Cache.load_overload = _load_overload  # type: ignore[method-assign]


def _load_overload(cache: Any, signature: Any, context: Any) -> Any:
    if not cache._py_func.__module__.startswith("speechplag."):
        return _plain_load_overload(cache, signature, context)
    # Our kernels need only numba's allocator. If one has to be compiled, the compiler sets itself up.
    rtsys.initialize(context)
    return cache._load_overload(signature, context)


class _KernelUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return _environment if found is _rebuild_env else found


def _environment(module: str, constants: list[object], name: str) -> Any:
    # Machine code never reads the globals of the numba functions that it calls. This module's load SciPy.
    return _rebuild_env("numba" if module == "numba.np.arraymath" else module, constants, name)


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
        return _KernelUnpickler(io.BytesIO(data)).load()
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
