"""Looks inside recognition, for recognition.py: what each stage costs, and how good the word times are."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from difflib import SequenceMatcher
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np

from speechplag.asr import AsrSettings, Recognizer
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.text import normalize

#: The language check's own encoding and decoding count with the recognizer's.
STAGES = {
    "Speech detection": "speechplag.asr.vad.SileroVad.__call__",
    "Spectrogram": "speechplag.asr.fast.log_mel",
    "Encoder": "speechplag.asr.cpu.backend.CpuBatch.encode",
    "Decoder": "speechplag.asr.cpu.backend.CpuBatch.step",
    "Word times": "speechplag.asr.fast.window_words",
    "Voice check": "speechplag.asr.recognizer.mark_other_voices",
}


def timed(function: Callable[..., Any], spent: list[float]) -> Callable[..., Any]:
    def call(*arguments: Any) -> Any:
        began = time.thread_time()
        result = function(*arguments)
        spent.append(time.thread_time() - began)
        return result

    return call


def report_stages(model: str, sets: dict[str, list[Path]]) -> None:
    """Processor time, which other programs on the machine hardly change."""
    # With more threads, OpenVINO would hand the work to threads of its own.
    recognizer = Recognizer(AsrSettings(model, device="cpu"), threads=1)
    list(recognizer.recognize([(0, load_audio(next(iter(sets.values()))[0]))]))
    print(f"\n| Audio | Core seconds a minute | {' | '.join(STAGES)} | The rest |")
    print("|---" * (len(STAGES) + 3) + "|")
    for name, paths in sets.items():
        recordings = [load_audio(path) for path in paths]
        spent: dict[str, list[float]] = defaultdict(list)
        with ExitStack() as stack:
            for stage, target in STAGES.items():
                stack.enter_context(patch(target, timed(resolve_name(target), spent[stage])))
            began = time.process_time()
            list(recognizer.recognize(enumerate(recordings)))
            whole = time.process_time() - began
        minutes = sum(map(len, recordings)) / SAMPLE_RATE / 60
        shares = [sum(spent[stage]) / whole for stage in STAGES]
        cells = " | ".join(f"{share:.1%}" for share in [*shares, 1 - sum(shares)])
        print(f"| {name} | {whole / minutes:.2f} | {cells} |", flush=True)


def report_word_times(model: str, sets: dict[str, list[Path]]) -> None:
    """How far the two engines' starts and ends lie apart, on words that both write alike."""
    recognizers = [Recognizer(AsrSettings(model, engine, "cpu")) for engine in ("fast", "whisper")]
    print("\n| Audio | Words | Median difference, s | Nine in ten are within, s |\n|---|---|---|---|")
    for name, paths in sets.items():
        heard = [list(each.recognize((path, load_audio(path)) for path in paths)) for each in recognizers]
        differences = []
        for (_, ours), (_, theirs) in zip(*heard, strict=True):
            texts = ([normalize(word.text) for word in each.words] for each in (ours, theirs))
            for i, j, size in SequenceMatcher(None, *texts, autojunk=False).get_matching_blocks():
                for one, other in zip(ours.words[i : i + size], theirs.words[j : j + size], strict=True):
                    differences.append((one.start - other.start, one.end - other.end))
        median, most = np.percentile(np.abs(differences), [50, 90])
        print(f"| {name} | {len(differences)} | {median:.3f} | {most:.3f} |", flush=True)
