"""Recognition on a GPU: its words and times against the processor's, and its speed beside faster-whisper.

    pip install ".[benchmark]" transformers
    python -m scripts.benchmarks.gpu --audio FOLDER...

All decode greedily, in 16-bit floats on the GPU, from samples that are already in memory.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import numpy as np

from scripts.benchmarks import engines
from scripts.benchmarks.recognition import ROOT, recordings_in, word_error_rate
from speechplag.asr import AsrSettings, Recognizer
from speechplag.asr.settings import usable_cores
from speechplag.audio import SAMPLE_RATE, Samples, load_audio
from speechplag.records import Word

type Transcribe = Callable[[list[Samples]], list[list[Word]]]

#: faster-whisper batches the windows of one recording only, so it is given this many at once.
PEER_WORKERS = 4


def ours(engine: str, model: str, device: str) -> Transcribe:
    recognizer = Recognizer(AsrSettings(model, engine, device))
    return lambda recordings: [list(heard.words) for _, heard in recognizer.recognize(enumerate(recordings))]


def faster_whisper(model: str, device: str) -> Transcribe:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    folder = str(engines.prepare("faster-whisper", model))
    arithmetic = "int8" if device == "cpu" else "float16"
    whisper = WhisperModel(folder, device, compute_type=arithmetic, num_workers=PEER_WORKERS)

    def words(samples: Samples) -> list[Word]:
        segments, _ = BatchedInferencePipeline(whisper).transcribe(
            samples, language="en", beam_size=1, temperature=0, word_timestamps=True
        )
        return [Word(w.word.strip(), w.start, w.end, w.probability) for s in segments for w in s.words]

    threads = ThreadPoolExecutor(PEER_WORKERS)
    return lambda recordings: list(threads.map(words, recordings))


def agreement(transcripts: list[list[Word]], references: list[list[Word]]) -> str:
    """The share of the reference's words that recur, and of those, the share that start within 0.1 s."""
    shifts = []
    for words, others in zip(transcripts, references, strict=False):
        matcher = SequenceMatcher(None, [w.text for w in words], [w.text for w in others], autojunk=False)
        for i, j, size in matcher.get_matching_blocks():
            shifts += [words[i + k].start - others[j + k].start for k in range(size)]
    return f"{len(shifts) / sum(map(len, references)):.1%} | {np.mean(np.abs(shifts) <= 0.1):.1%}"


def main() -> None:
    peers: dict[str, Callable[[str, str], Transcribe]] = {
        "fast": partial(ours, "fast"),
        "whisper": partial(ours, "whisper"),
        "faster-whisper": faster_whisper,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="base.en")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--audio", type=Path, nargs="+", default=[ROOT / "sample_audio"], help="folders")
    parser.add_argument("--engines", nargs="+", choices=peers, default=list(peers))
    parser.add_argument("--rounds", type=int, default=4, help="how often each recording is heard")
    args = parser.parse_args()
    recordings = [recording for folder in args.audio for recording in recordings_in(folder)]
    sounds = [load_audio(recording.path) for recording in recordings]
    print(f"Whisper {args.model}, {len(sounds)} recordings, {usable_cores()} cores\n")
    print("| Engine | Device | x real time | WER % | The processor's words | At its times |")
    print("|---|---|---|---|---|---|")
    on_processor: list[list[Word]] = []
    for name, device in [("fast", "cpu"), *((name, args.device) for name in args.engines)]:
        transcribe = peers[name](args.model, device)
        transcribe(sounds[:2])
        stream = sounds * (1 if name == "whisper" else args.rounds)
        began = time.perf_counter()
        transcripts = transcribe(stream)
        speed = sum(map(len, stream)) / SAMPLE_RATE / (time.perf_counter() - began)
        on_processor = on_processor or transcripts[: len(sounds)]
        errors = word_error_rate(recordings, [" ".join(w.text for w in words) for words in transcripts])
        same = agreement(transcripts, on_processor)
        print(f"| {name} | {device} | {speed:.0f} | {errors} | {same} |", flush=True)


if __name__ == "__main__":
    main()
