"""OpenVINO, with its telemetry off. Import it from here and nowhere else."""

import os
import platform
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray

from speechplag.asr.memory import release_pages
from speechplag.io.cache import CHECKSUMS, load_built

# Importing openvino reports to Google Analytics. Recent releases obey the variable. Hiding the telemetry
# package stops the older ones too: openvino then falls back to a stub of its own.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
try:
    import openvino as ov
    import openvino.opset13 as ops
finally:
    if sys.modules["openvino_telemetry"] is None:
        del sys.modules["openvino_telemetry"]

__all__ = ["Arithmetic", "Graph", "Node", "best_arithmetic", "ops", "ov"]

type Node = ov.Node

_BLOB = "graph.blob"

# OpenVINO's bindings set up C++ statics on first use, letting go of the GIL as they do. Two threads that
# get there together wait for each other for ever, so first runs take turns.
_first_run = threading.Lock()


@cache
def _core() -> ov.Core:
    return ov.Core()


@dataclass(frozen=True)
class Arithmetic:
    #: "bf16" or "f32".
    floats: str
    #: Of the integer weights; None multiplies in floating point.
    weight_bits: int | None


def best_arithmetic() -> Arithmetic:
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return Arithmetic("f32", None)
    # OpenVINO's own default: it also lists bf16 for processors that can only convert it.
    if _core().get_property("CPU", "INFERENCE_PRECISION_HINT") == ov.Type.bf16:
        return Arithmetic("bf16", 8)
    # Without VNNI, pairs of products are summed in 16 bits, and 8-bit weights would overflow them.
    return Arithmetic("f32", 7)


class Graph:
    """A compiled network that `threads` threads may call at once, each using one core."""

    def __init__(self, path: Path, *, threads: int, precision: str) -> None:
        config = {
            "NUM_STREAMS": threads,
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": precision,
            "ENABLE_CPU_PINNING": False,
            "ENABLE_HYPER_THREADING": True,
        }
        #: The compiled graph reads its weights from here, without keeping it alive.
        self._blob = _compiled_once(path, config)
        if self._blob is None:
            self._compiled = _compile(path, config)
        else:
            self._compiled = _core().import_model(ov.Tensor(self._blob, shared_memory=True), "CPU", config)
        self._local = threading.local()
        self._has_run = False

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Inputs must be contiguous. The outputs last until this thread calls this graph again."""
        if self._has_run:
            return self._run(inputs)
        with _first_run:
            outputs = self._run(inputs)
            self._has_run = True
            self.release_weights()
            return outputs

    def release_weights(self) -> None:
        """Once a graph has run, OpenVINO has its own copy of most weights, laid out for the processor."""
        release_pages(self._blob)

    def _run(self, inputs: tuple[NDArray[Any], ...]) -> list[NDArray[Any]]:
        if not hasattr(self._local, "request"):
            self._local.request = self._compiled.create_infer_request()
        return list(self._local.request.infer(inputs, share_inputs=True, share_outputs=True).values())


def _compile(path: Path, config: dict[str, Any]) -> ov.CompiledModel:
    return _core().compile_model(_core().read_model(path), "CPU", config)


def _compiled_once(path: Path, config: dict[str, Any]) -> NDArray[np.uint8] | None:
    """The compiled form of a graph in our cache, kept beside it. OpenVINO's own cache has no checksums."""

    def save(folder: Path) -> None:
        (folder / _BLOB).write_bytes(_compile(path, config).export_model().getbuffer())

    if (path.parent / CHECKSUMS).is_file():
        folder = path.with_name(f"{path.stem}-{config['INFERENCE_PRECISION_HINT']}-{_processor()}")
        with suppress(OSError):  # The cache may be read-only or full.
            return load_built(folder, save, lambda built: np.memmap(built / _BLOB, np.uint8, "c"))
    return None


@cache
def _processor() -> str:
    """Differs between machines that may share a cache, but not a compiled graph."""
    abilities = _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    limits = [os.environ.get(name) for name in ("OV_CPU_MAX_ISA", "ONEDNN_MAX_CPU_ISA")]
    return xxhash.xxh32_hexdigest(repr((get_host_cpu_features(), abilities, limits)).encode())
