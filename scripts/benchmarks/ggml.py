"""Writes Whisper's weights in whisper.cpp's file format, with the matrices in 8 bits (Q8_0)."""

import struct
from binascii import a2b_base64
from dataclasses import astuple
from pathlib import Path

import numpy as np

from speechplag.asr.checkpoint import Checkpoint, Floats, packaged_file

_MAGIC = 0x67676D6C
#: The second version of the quantized formats, and "mostly Q8_0".
_FILE_TYPE = 2007
_F32, _F16, _Q8_0 = 0, 1, 8
_BLOCK = 32


def write_ggml(model: str, path: Path) -> None:
    from whisper.audio import mel_filters

    from speechplag.asr.stock import load_whisper

    whisper = load_whisper(Checkpoint(model))
    mels, *audio, vocabulary = astuple(whisper.dims)[:6]
    filters = mel_filters("cpu", mels).numpy()
    listing = packaged_file(
        "whisper", f"assets/{'multilingual' if whisper.is_multilingual else 'gpt2'}.tiktoken"
    )
    tokens = [a2b_base64(token) for token in listing.read_bytes().split()[::2]]
    with path.open("wb") as file:
        file.write(_integers(_MAGIC, vocabulary, *audio, *astuple(whisper.dims)[6:], mels, _FILE_TYPE))
        file.write(_integers(*filters.shape) + filters.tobytes() + _integers(len(tokens)))
        file.writelines(_integers(len(token)) + token for token in tokens)
        file.writelines(_tensor(name, values.numpy()) for name, values in whisper.state_dict().items())


def _tensor(name: str, values: Floats) -> bytes:
    kind, data = _F32, values.tobytes()
    if values.ndim == 3:
        kind, data = _F16, values.astype(np.float16).tobytes()
    elif ".conv" in name:
        values = values[:, None]
    elif values.ndim == 2 and name.endswith("weight"):
        blocks = values.reshape(-1, _BLOCK)
        steps = np.abs(blocks).max(axis=1, keepdims=True) / 127 + 1e-12
        codes = np.rint(blocks / steps).astype(np.int8)
        kind, data = _Q8_0, np.hstack([steps.astype(np.float16).view(np.int8), codes]).tobytes()
    return _integers(values.ndim, len(name), kind, *values.shape[::-1]) + name.encode() + data


def _integers(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)
