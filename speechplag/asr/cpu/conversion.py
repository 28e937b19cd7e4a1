"""Converts a model once, keeps it in the cache, and converts it again if it is found damaged."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from speechplag.asr.checkpoint import Checkpoint
from speechplag.asr.cpu.decoder import decoder_graphs
from speechplag.asr.cpu.encoder import encoder_graph
from speechplag.asr.cpu.layers import Layers
from speechplag.asr.runtime import ov
from speechplag.asr.settings import weights_name
from speechplag.errors import ModelError
from speechplag.io.cache import built_once, cache_folder

#: Raise this with any change to the graphs or the files.
FORMAT = 6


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
    layers = Layers(weights, weight_bits)
    ov.save_model(encoder_graph(layers), folder / "encoder.xml", compress_to_fp16=False)
    for number, graph in enumerate(decoder_graphs(layers)):
        ov.save_model(graph, folder / f"decoder{number}.xml", compress_to_fp16=False)
    tokens, positions = (weights[f"decoder.embed_{name}.weight"] for name in ("tokens", "positions"))
    np.save(folder / "tokens.npy", (tokens @ layers.rotation.T).astype(np.float16))
    np.save(folder / "positions.npy", positions @ layers.rotation.T)
    (folder / "design.json").write_text(json.dumps(asdict(weights.config)))
