"""Speed, word error rate and peak memory of recognition, beside the other Whisper engines.

    pip install ".[benchmark]"
    python -m scripts.benchmarks.recognition --quick                 # a few minutes on two cores
    python -m scripts.benchmarks.recognition --model small.en --audio FOLDER
    python -m scripts.benchmarks.recognition --parts stages          # where the time goes, to the voice check
    python -m scripts.benchmarks.recognition --parts times           # word times against openai-whisper's
    python -m scripts.benchmarks.recognition --parts overhead        # the share that is not recognition
    python -m scripts.benchmarks.recognition --parts memory          # 2,400 recordings

Every engine gets the same weights, audio and cores, decodes greedily, and has a process of its own.
They take turns, so that a change in the machine's load falls on all of them. An engine that is not
installed is left out. Without the evaluation data, only sample_audio is used. See docs/speed.md.
"""

import argparse
import csv
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

import jiwer
import psutil

from scripts.benchmarks import engines, stages
from speechplag.asr.settings import usable_cores
from speechplag.audio import SAMPLE_RATE, load_audio
from speechplag.io.banks import read_sources
from speechplag.io.cache import cache_folder
from speechplag.io.responses import read_responses
from speechplag.text import normalize

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
FOLDERS = [DATA / "learner_audio", DATA / "recited_audio", ROOT / "sample_audio"]
BANKS = [DATA / "exam" / "sources.csv", ROOT / "sample_audio" / "sources.csv"]
RECORDINGS_A_TURN = 24
OVERHEAD_SIZES = (24, 240)


@dataclass(frozen=True)
class Recording:
    path: Path
    #: The true words, or empty.
    reference: str


def recordings_in(folder: Path) -> list[Recording]:
    """The true words come from a `reference` column, or from a bank of one text that everyone recites."""
    table, bank = folder / "responses.csv", folder / "sources.csv"
    sources = read_sources(bank) if bank.is_file() else []
    recited = sources[0].text if len(sources) == 1 else ""
    responses = read_responses([table if table.is_file() else folder], unpack_to=None).responses
    return [Recording(r.audio, r.extra.get("reference", recited)) for r in responses if r.audio]


def word_error_rate(recordings: list[Recording], texts: list[str]) -> str:
    if not all(recording.reference for recording in recordings):
        return "-"
    references = [normalize(recording.reference) for recording in recordings]
    return f"{100 * jiwer.wer(references, [normalize(text) for text in texts[: len(references)]]):.1f}"


def compare_engines(args: argparse.Namespace) -> None:
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        hosts = {}
        for name in args.engines:
            hosts[name] = stack.enter_context(ProcessPoolExecutor(1, spawn))
            first = recordings_in(args.audio[0])[0].path
            hosts[name].submit(engines.load, name, args.model, first).result()
        print(
            "\n| Audio | Engine | x real time | Ours is faster by | Core seconds | WER % | Peak memory, MB |"
        )
        print("|---|---|---|---|---|---|---|")
        for folder in args.audio:
            compare_on(folder, hosts, args)


def compare_on(folder: Path, hosts: dict[str, ProcessPoolExecutor], args: argparse.Namespace) -> None:
    recordings = recordings_in(folder)
    paths = [recording.path for recording in recordings]
    seconds = args.rounds * sum(len(load_audio(path)) for path in paths) / SAMPLE_RATE
    turns: dict[str, list[engines.Turn]] = defaultdict(list)
    for start in [*range(0, len(paths), RECORDINGS_A_TURN)] * args.rounds:
        for name, host in hosts.items():
            turns[name].append(
                host.submit(engines.take_turn, paths[start : start + RECORDINGS_A_TURN]).result()
            )
    took = {name: sum(turn.seconds for turn in done) for name, done in turns.items()}
    for name, done in turns.items():
        ratio = f"{took[name] / took['speechplag']:.2f}" if "speechplag" in took else "-"
        print(
            f"| {folder.name} ({len(paths)}) | {name} | {seconds / took[name]:.1f} | {ratio} "
            f"| {sum(turn.core_seconds for turn in done) / args.rounds:.1f} "
            f"| {word_error_rate(recordings, [text for turn in done for text in turn.texts])} "
            f"| {max(turn.memory for turn in done) / 1e6:.0f} |",
            flush=True,
        )


def watch(command: list[str | Path], environment: dict[str, str] | None = None) -> tuple[float, float]:
    """Run a command. Returns its seconds, and the peak megabytes of all its processes together."""
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, env=environment, stdout=output, stderr=output)
        family = [process]
        for tick in count():
            if process.poll() is not None:
                break
            with suppress(psutil.NoSuchProcess):
                # Looking for children is slow, and would take time from what is being measured.
                family = family if tick % 20 else [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{command[:4]} failed:\n{output.read().decode(errors='replace')[-2000:]}")
    return time.perf_counter() - started, peak / 1e6


def score(paths: list[Path], args: argparse.Namespace) -> tuple[float, float]:
    """One whole `speechplag score`, with converted models at hand and no transcript cached."""
    cache = cache_folder("benchmark", "cache")
    shutil.rmtree(cache / "transcripts", ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "responses.csv")
        with table.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", "audio"), *enumerate(paths)])
        program = [sys.executable, "-c", "from speechplag.cli import main; raise SystemExit(main())"]
        options = ["--sources", args.sources, "--asr-model", args.model, "--device", "cpu"]
        environment = os.environ | {"SPEECHPLAG_CACHE": str(cache)}
        return watch([*program, "score", table, *options, "--out", Path(folder, "run")], environment)


def compare_processes(args: argparse.Namespace) -> None:
    paths = [recording.path for recording in recordings_in(args.audio[0])]
    score(paths[:2], args)
    print(f"\n| Whole process, {len(paths)} recordings | Seconds | Ours is faster by | Peak memory, MB |")
    print("|---|---|---|---|")
    for _ in range(args.rounds):
        ours, memory = score(paths, args)
        print(f"| speechplag score | {ours:.1f} | 1.00 | {memory:.0f} |", flush=True)
        if "faster-whisper" not in args.engines:
            continue
        theirs, memory = watch([sys.executable, "-m", engines.__name__, "faster-whisper", args.model, *paths])
        print(f"| faster-whisper, transcribing only | {theirs:.1f} | {theirs / ours:.2f} | {memory:.0f} |")


@contextmanager
def many_recordings(args: argparse.Namespace, number: int) -> Iterator[list[Path]]:
    """The recordings at hand, over and over, with the models ready."""
    originals = [recording.path for folder in args.audio for recording in recordings_in(folder)]
    score(originals[:2], args)
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for place, original in zip(range(number), cycle(originals)):
            paths.append(Path(folder, f"{place}{original.suffix}"))
            # Decoders pass over the extra bytes, but the transcript cache sees a new recording.
            paths[-1].write_bytes(original.read_bytes() + b"%d" % place)
        yield paths


def measure_overhead(args: argparse.Namespace) -> None:
    print("\n| Recordings | Whole process, s | Recognition alone, s | Everything else | Peak memory, MB |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as host:
        host.submit(engines.load, "speechplag", args.model, recordings_in(args.audio[0])[0].path).result()
        for number in OVERHEAD_SIZES:
            with many_recordings(args, number) as paths:
                alone = host.submit(engines.take_turn, paths).result().seconds
                whole, memory = score(paths, args)
            print(
                f"| {number} | {whole:.1f} | {alone:.1f} | {1 - alone / whole:.0%} | {memory:.0f} |",
                flush=True,
            )


def measure_memory(args: argparse.Namespace) -> None:
    with many_recordings(args, args.recordings) as paths:
        seconds, memory = score(paths, args)
    print(f"\nspeechplag score, {len(paths)} recordings: {seconds:.0f} s, peak memory {memory:.0f} MB")


def measure_stages(args: argparse.Namespace) -> None:
    sets = {folder.name: [recording.path for recording in recordings_in(folder)] for folder in args.audio}
    in_new_process(stages.report_stages, args.model, sets)


def compare_times(args: argparse.Namespace) -> None:
    sets = {folder.name: [recording.path for recording in recordings_in(folder)] for folder in args.audio}
    in_new_process(stages.report_word_times, args.model, sets)


def in_new_process(work: Callable[..., object], *arguments: object) -> None:
    """A process inherits its parent's peak memory, so this one must stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as host:
        host.submit(work, *arguments).result()


def ready_engines(args: argparse.Namespace) -> list[str]:
    """The engines to compare, with their weights converted before anything is timed."""
    ready = []
    for name in args.engines:
        if not engines.is_installed(name):
            print(f"{name} is not installed, and is left out")
        elif not (args.quick and name == "openai-whisper"):
            in_new_process(engines.prepare, name, args.model)
            ready.append(name)
    return ready


def main() -> None:
    parts = {
        "engines": compare_engines,
        "stages": measure_stages,
        "times": compare_times,
        "process": compare_processes,
        "overhead": measure_overhead,
        "memory": measure_memory,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="base.en")
    folders, bank = list(filter(Path.is_dir, FOLDERS)), next(filter(Path.is_file, BANKS))
    parser.add_argument("--audio", type=Path, nargs="+", default=folders, help="folders of recordings")
    parser.add_argument("--sources", type=Path, default=bank, help="the bank to score with")
    parser.add_argument("--engines", nargs="+", choices=engines.ENGINES, default=list(engines.ENGINES))
    parser.add_argument("--parts", nargs="+", choices=parts, default=["engines", "stages", "process"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--recordings", type=int, default=2400, help="how many the memory part scores")
    parser.add_argument(
        "--quick", action="store_true", help="leave out openai-whisper, which is half the time"
    )
    args = parser.parse_args()
    args.audio = [folder.resolve() for folder in args.audio]
    for folder in args.audio:
        if not folder.is_dir() or not recordings_in(folder):
            parser.error(f"{folder} is not a folder of recordings")
    if not args.sources.exists():
        parser.error(f"the bank {args.sources} does not exist")
    if {"engines", "process"} & set(args.parts):
        args.engines = ready_engines(args)
    print(f"Whisper {args.model}, {usable_cores()} cores, load {psutil.getloadavg()[0]:.1f} at the start")
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
