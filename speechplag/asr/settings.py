"""What the user chooses about recognition."""

import hashlib
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from speechplag.errors import InputError, ModelError

ENGINES = ("fast", "whisper")
MODEL_NAMES = (
    "tiny.en", "tiny", "base.en", "base", "small.en", "small", "medium.en", "medium",
    "large-v1", "large-v2", "large-v3", "large", "large-v3-turbo", "turbo",
)  # fmt: skip
#: Tells languages apart, which the English-only models cannot.
LANGUAGE_MODEL = "tiny"
#: Raise this with any change to decoding or recognition that alters transcripts or word times.
REVISION = 6
#: No more batches than this exist at once, which bounds memory on a machine with many cores.
MAX_BATCHES = 6


@dataclass(frozen=True)
class AsrSettings:
    """Which recognizer to use.

    Args:
        model: A Whisper size from `MODEL_NAMES`, or a folder with a model in Hugging Face's layout.
        engine: "fast", or "whisper" for stock openai-whisper.
        device: "auto", "cpu", "cuda" or "cuda:N".

    Raises:
        InputError: The engine or the device is unknown. The model is checked when it is first needed.
    """

    model: str = "base.en"
    engine: str = "fast"
    device: str = "auto"

    def __post_init__(self) -> None:
        model = os.fspath(self.model)
        if model not in MODEL_NAMES and Path(model).expanduser().is_dir():
            model = str(Path(model).expanduser().resolve())
        object.__setattr__(self, "model", model)
        if self.engine not in ENGINES:
            raise InputError(f"unknown engine {self.engine!r}; choose {' or '.join(ENGINES)}")
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise InputError(f"unknown device {self.device!r}; choose auto, cpu, cuda or cuda:N")

    @cached_property
    def signature(self) -> str:
        """Names the weights and the rules. The device is left out: it changes rounding only."""
        return f"{weights_name(self.model)}/{self.engine}.{REVISION}"


def weight_files(folder: Path) -> list[Path]:
    files = sorted(folder.glob("model.safetensors")) or sorted(folder.glob("model-*.safetensors"))
    if not files or not (folder / "config.json").is_file():
        raise ModelError(f"{folder} is not a Whisper model: it needs config.json and model.safetensors")
    return files


def weights_name(model: str) -> str:
    """A short name for a model's weights that does not depend on where they are kept."""
    if model in MODEL_NAMES:
        return f"whisper-{model}"
    folder = Path(model)
    if not folder.is_dir():
        raise ModelError(f"the recognizer {model!r} is neither a folder nor one of {', '.join(MODEL_NAMES)}")
    digest = hashlib.sha256()
    for path in [*weight_files(folder), *sorted(folder.glob("*config.json"))]:
        with path.open("rb") as file:
            # A sample from every matrix tells two trainings apart without reading gigabytes.
            for offset in range(0, path.stat().st_size, 1 << 19):
                file.seek(offset)
                digest.update(file.read(4096))
    return f"folder-{digest.hexdigest()[:12]}"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def batches_in_flight(threads: int) -> int:
    """How many batches of windows keep this many cores busy."""
    return min(threads // 2 + 2, MAX_BATCHES)
