"""The engines that recognition.py compares, each set up as its own documentation advises for speed.

    python -m scripts.benchmarks.engines ENGINE MODEL RECORDING...     # transcribe, and nothing else

Converted weights are made once, and kept in the cache. Those of faster-whisper and OpenVINO GenAI need
`optimum-intel` and `transformers`. If those do not fit your environment, install them in another one with
`ctranslate2`, and name its Python in SPEECHPLAG_CONVERTER.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from scripts.benchmarks.ggml import write_ggml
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


def whisper_cpp(model: str) -> Transcribe:
    """8-bit weights, and flash attention. It is asked for no word times, which would slow it."""
    from pywhispercpp.model import Model

    whisper = Model(
        str(prepare("whisper.cpp", model) / "ggml.bin"),
        redirect_whispercpp_logs_to=None,
        n_threads=usable_cores(),
        language="en",
        temperature_inc=0,
        print_progress=False,
    )
    return lambda recordings: [
        " ".join(s.text for s in whisper.transcribe(samples)) for samples in recordings
    ]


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
    "whisper.cpp": whisper_cpp,
    "openai-whisper": openai_whisper,
}
_OPTIONAL = {
    "openvino-genai": "openvino_genai",
    "faster-whisper": "faster_whisper",
    "whisper.cpp": "pywhispercpp",
}
_CONVERSIONS = {
    "openvino-genai": "optimum.commands.optimum_cli export openvino --model {model} --weight-format int8 "
    "--task automatic-speech-recognition-with-past {folder}",
    "faster-whisper": "ctranslate2.converters.transformers --model {model} --output_dir {folder} --force "
    "--quantization int8 --copy_files tokenizer.json preprocessor_config.json",
}


def is_installed(engine: str) -> bool:
    return engine not in _OPTIONAL or find_spec(_OPTIONAL[engine]) is not None


def prepare(engine: str, model: str) -> Path:
    """Convert the weights that an engine needs. Returns their folder, for an engine that must be told it."""
    folder = cache_folder("benchmark") / f"{engine}-{weights_name(model)}"
    if engine == "speechplag":
        speechplag(model)
    if engine == "whisper.cpp":
        return built_once(folder, lambda partial: write_ggml(model, partial / "ggml.bin"))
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
    #: The most bytes that the process has held so far.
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
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Turn(texts, seconds, core_seconds, peak)


if __name__ == "__main__":
    transcribe = ENGINES[sys.argv[1]](sys.argv[2])
    for recording in sys.argv[3:]:
        print(*transcribe([load_audio(recording)]))
