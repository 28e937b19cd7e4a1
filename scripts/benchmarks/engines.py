"""The engines that recognition.py compares, each set up as its own documentation advises for speed.

    python -m scripts.benchmarks.engines ENGINE MODEL RECORDING...     # transcribe, and nothing else

faster-whisper and OpenVINO GenAI need converted weights. These are made once, kept in the cache, and need
`optimum-intel` and `transformers`. If those do not fit your environment, install them in another one with
`ctranslate2`, and name its Python in SPEECHPLAG_CONVERTER.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import psutil

from speechplag.asr.settings import MODEL_NAMES, AsrSettings, usable_cores, weights_name
from speechplag.audio import Samples, load_audio
from speechplag.io.cache import built_once, cache_folder

os.environ |= {"OPENVINO_TELEMETRY_OPTOUT": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}

Transcribe = Callable[[list[Samples]], list[str]]


def speechplag(model: str) -> Transcribe:
    from speechplag.asr import Recognizer

    recognizer = Recognizer(AsrSettings(model, device="cpu"))
    return lambda recordings: [heard.text for _, heard in recognizer.recognize(enumerate(recordings))]


def openvino_genai(model: str) -> Transcribe:
    """8-bit weights. It is asked for no word times, which would slow it."""
    from openvino_genai import WhisperPipeline

    pipeline = WhisperPipeline(prepare("openvino-genai", model), "CPU", INFERENCE_NUM_THREADS=usable_cores())
    english = {"language": "<|en|>"} if pipeline.get_generation_config().is_multilingual else {}
    return lambda recordings: [pipeline.generate(samples, **english).texts[0] for samples in recordings]


def faster_whisper(model: str) -> Transcribe:
    """8-bit and batched. It is asked for no word times, which would slow it."""
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    folder = str(prepare("faster-whisper", model))
    pipeline = BatchedInferencePipeline(
        WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=usable_cores())
    )

    def text(samples: Samples) -> str:
        segments, _ = pipeline.transcribe(samples, language="en", beam_size=1, temperature=0)
        return "".join(segment.text for segment in segments)

    return lambda recordings: [text(samples) for samples in recordings]


def openai_whisper(model: str) -> Transcribe:
    import torch

    from speechplag.asr.checkpoint import Checkpoint
    from speechplag.asr.stock import load_whisper

    torch.set_num_threads(usable_cores())
    whisper = load_whisper(Checkpoint(model))
    options = {"language": "en", "temperature": 0, "fp16": False}
    return lambda recordings: [whisper.transcribe(samples, **options)["text"] for samples in recordings]


ENGINES = {
    "speechplag": speechplag,
    "openvino-genai": openvino_genai,
    "faster-whisper": faster_whisper,
    "openai-whisper": openai_whisper,
}
_CONVERSIONS = {
    "openvino-genai": "optimum.commands.optimum_cli export openvino --model {model} --weight-format int8 "
    "--task automatic-speech-recognition-with-past {folder}",
    "faster-whisper": "ctranslate2.converters.transformers --model {model} --output_dir {folder} --force "
    "--quantization int8 --copy_files tokenizer.json preprocessor_config.json",
}


def prepare(engine: str, model: str) -> Path:
    """The folder of an engine's converted weights, if it needs any."""
    folder = cache_folder("benchmark") / f"{engine}-{weights_name(model)}"
    if engine not in _CONVERSIONS:
        return folder
    source = f"openai/whisper-{model}" if model in MODEL_NAMES else model

    def convert(partial: Path) -> None:
        arguments = [word.format(model=source, folder=partial) for word in _CONVERSIONS[engine].split()]
        python = os.environ.get("SPEECHPLAG_CONVERTER", sys.executable)
        if subprocess.run([python, "-m", *arguments], stdout=sys.stderr, check=False).returncode:
            sys.exit(f"The weights for {engine} could not be converted.\n\n{__doc__}")

    return built_once(folder, convert)


@dataclass(frozen=True)
class Turn:
    texts: list[str]
    seconds: float
    core_seconds: float
    #: Resident bytes at the end of the turn.
    memory: int


_loaded: list[Transcribe] = []


def load(engine: str, model: str, warm_up: Path) -> None:
    _loaded.append(ENGINES[engine](model))
    take_turn([warm_up])


def take_turn(paths: list[Path]) -> Turn:
    recordings = [load_audio(path) for path in paths]
    started, core_started = time.perf_counter(), time.process_time()
    texts = _loaded[0](recordings)
    seconds, core_seconds = time.perf_counter() - started, time.process_time() - core_started
    return Turn(texts, seconds, core_seconds, psutil.Process().memory_info().rss)


if __name__ == "__main__":
    transcribe = ENGINES[sys.argv[1]](sys.argv[2])
    for recording in sys.argv[3:]:
        print(*transcribe([load_audio(recording)]))
