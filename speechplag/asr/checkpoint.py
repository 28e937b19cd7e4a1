"""Finds, downloads and reads Whisper's published weights."""

import json
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from speechplag.asr.settings import MODEL_NAMES, weight_files
from speechplag.errors import ModelError

Floats = NDArray[np.float32]

#: Every Whisper model has attention heads of this width.
HEAD_WIDTH = 64
#: The encoder describes a 30 s window in this many steps.
POSITIONS = 1500
POSITION_SECONDS = 30 / POSITIONS

_FILES = ("config.json", "generation_config.json", "model.safetensors")
_LONGEST_TIMEOUT = 24 * 3600
_PUBLISHED_AS = {"large-v1": "large", "large": "large-v3", "turbo": "large-v3-turbo"}


@dataclass(frozen=True)
class WhisperConfig:
    """A model's sizes, and what its makers say about decoding with it."""

    mels: int
    #: `d_model` in config.json.
    width: int
    encoder_layers: int
    decoder_layers: int
    vocabulary: int
    #: (layer, head) of the cross-attention heads that follow the speech.
    alignment_heads: list[list[int]]
    #: Tokens that are not speech: brackets, music notes, speaker marks.
    suppressed: list[int]

    @property
    def heads(self) -> int:
        return self.width // HEAD_WIDTH


class Checkpoint:
    """A model in Hugging Face's layout. Safetensors files hold numbers only, so loading runs no code."""

    def __init__(self, model: str) -> None:
        self.folder = download(model) if model in MODEL_NAMES else Path(model)
        try:
            self.config = _read_config(self.folder)
            files = [safe_open(path, "numpy") for path in weight_files(self.folder)]
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise self._invalid(error) from error
        self._files = {name: file for file in files for name in file.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Floats:
        try:
            return np.asarray(self._files[f"model.{name}"].get_tensor(f"model.{name}"), np.float32)
        except (KeyError, TypeError, SafetensorError) as error:
            raise self._invalid(error) from error

    def bias(self, layer: str) -> Floats:
        """A layer's bias; zeros for the two kinds that have none."""
        if layer.endswith(("k_proj", "embed_tokens")):
            return np.zeros(len(self[f"{layer}.weight"]), np.float32)
        return self[f"{layer}.bias"]

    def names(self) -> list[str]:
        return [name.removeprefix("model.") for name in self._files if name.startswith("model.")]

    def _invalid(self, error: Exception) -> ModelError:
        return ModelError(f"{self.folder} does not hold a whole Whisper model ({error!r})")


def _read_config(folder: Path) -> WhisperConfig:
    config = json.loads((folder / "config.json").read_bytes())
    if (folder / "generation_config.json").is_file():
        config |= json.loads((folder / "generation_config.json").read_bytes())
    width, layers = int(config["d_model"]), int(config["decoder_layers"])
    # openai-whisper's choice for a model that names none.
    upper_half = [[i, head] for i in range(layers // 2, layers) for head in range(width // HEAD_WIDTH)]
    heads = [[int(layer), int(head)] for layer, head in config.get("alignment_heads") or upper_half]
    if not all(0 <= layer < layers and 0 <= head < width // HEAD_WIDTH for layer, head in heads):
        raise ValueError("alignment_heads names a head that the model lacks")
    return WhisperConfig(
        mels=int(config["num_mel_bins"]),
        width=width,
        encoder_layers=int(config["encoder_layers"]),
        decoder_layers=layers,
        vocabulary=int(config["vocab_size"]),
        alignment_heads=heads,
        suppressed=[int(token) for token in config.get("suppress_tokens") or ()],
    )


def download(name: str) -> Path:
    """The folder of a published model. The network is used only for a file that is absent or cut short."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported the library already.
    # People set a huge timeout to mean "never", and the library's HTTP client overflows on it.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_TIMEOUT)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _LONGEST_TIMEOUT)
    repository = f"openai/whisper-{_PUBLISHED_AS.get(name, name)}"
    for file in _FILES:
        path = try_to_load_from_cache(repository, file)
        if isinstance(path, str) and _is_whole(Path(path)):
            continue
        try:
            path = hf_hub_download(repository, file, force_download=isinstance(path, str))
        except Exception as error:  # The library passes on the errors of whichever HTTP client it uses.
            raise ModelError(
                f"Whisper {name} is not on this machine and cannot be downloaded ({type(error).__name__}). "
                f"On a connected machine run `hf download {repository} {' '.join(_FILES)}`, "
                f"then copy its Hugging Face cache to {constants.HF_HUB_CACHE}"
            ) from error
    return Path(str(path)).parent


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            safe_open(path, "numpy")
    except OSError, ValueError, SafetensorError:
        return False
    return True


def packaged_file(package: str, path: str) -> Path:
    """A data file of an installed package, found without importing it: that would load torch."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModelError(f"the package {package} is missing; install speechplag again")
    return Path(spec.origin).parent / path
