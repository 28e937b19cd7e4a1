"""Converts a model once, keeps it in the cache, and converts it again if it is found damaged."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from speechplag.asr.checkpoint import Checkpoint
from speechplag.asr.cpu.decoder import decoder_graphs
from speechplag.asr.cpu.encoder import encoder_graph
from speechplag.asr.runtime import ov
from speechplag.asr.settings import weights_name
from speechplag.errors import ModelError
from speechplag.io.cache import built_once, cache_folder

#: Raise this with any change to the graphs or the files.
FORMAT = 4


def converted_folder(model: str, weight_bits: int | None) -> Path:
    release = ov.get_version().split("-")[0]
    name = f"{weights_name(model)}-v{FORMAT}-{weight_bits or 32}bit-openvino-{release}"
    return cache_folder("recognizers") / name


def converted(model: str, weight_bits: int | None) -> Path:
    folder = converted_folder(model, weight_bits)
    try:
        return built_once(folder, lambda partial: _convert(Checkpoint(model), weight_bits, partial))
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().splitlines()[-1]
        raise ModelError(
            f"the recognizer {model} cannot be converted into {folder.parent} ({cause})"
        ) from error


def _convert(weights: Checkpoint, weight_bits: int | None, folder: Path) -> None:
    ov.save_model(encoder_graph(weights, weight_bits), folder / "encoder.xml", compress_to_fp16=False)
    for number, stage in enumerate(decoder_graphs(weights)):
        ov.save_model(stage, folder / f"decoder{number}.xml", compress_to_fp16=False)
    np.save(folder / "tokens.npy", weights["decoder.embed_tokens.weight"].astype(np.float16))
    np.save(folder / "positions.npy", weights["decoder.embed_positions.weight"])
    (folder / "design.json").write_text(json.dumps(asdict(weights.config)))
