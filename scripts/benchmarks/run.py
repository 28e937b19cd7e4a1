"""Times whole `speechplag` processes on transcripts, each beside what it is to be compared with.

    python -m scripts.benchmarks.run --quick
    python -m scripts.benchmarks.run --only scale --responses 200000

The large bank and the large runs are simulated: chains of word pairs drawn from the exam's honest
answers, with recitations planted among them. Caches are warm. Needs Linux or macOS.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
from sacrebleu import BLEU

from speechplag.asr.settings import usable_cores
from speechplag.io.writing import write_table
from speechplag.text import normalize

EXAM = Path(__file__).resolve().parents[3] / "shared/data/exam"
COLUMNS = ("id", "speaker", "item", "transcript")
PARTS = ("startup", "sacrebleu", "cohort", "bank", "scale")
RECITERS_ONE_IN = 200
A_DAY = 500

# A child starts with its parent's peak memory, so a small process in between does the measuring.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e9)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU, {self.gigabytes:.2f} GB)"

    def over(self, other: Cost) -> str:
        """On a busy machine only the second ratio means anything."""
        return f"{self.seconds / other.seconds:.2f}x ({self.cpu_seconds / other.cpu_seconds:.2f}x the CPU)"


def speechplag(*arguments: object) -> Cost:
    command = [sys.executable, "-c", METER, sys.executable, "-m", "speechplag", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def report(measure: str, value: object, target: str = "") -> None:
    print(f"| {measure} | {value} | {target} |", flush=True)


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.bank = options.exam / "sources.csv"
        self.source_rows = read_rows(self.bank)
        self.rows = read_rows(options.exam / "responses.csv")
        exam = [[row[name] for name in COLUMNS] for row in self.rows[: options.exam_rows]]
        self.size = len(exam)
        self.exam, self.one = self.table("exam", exam), self.table("one", exam[:1])
        self.score(self.table("warm", exam[:100]), "--sources", self.bank)

    def table(self, name: str, rows: Iterable[Iterable[str]], header: tuple[str, ...] = COLUMNS) -> Path:
        write_table(self.folder / f"{name}.csv", header, rows)
        return self.folder / f"{name}.csv"

    def score(self, *arguments: object, repeats: int = 1) -> Cost:
        """Score into a new run, and return the middle cost."""
        costs = []
        for _ in range(repeats):
            shutil.rmtree(self.folder / "run", ignore_errors=True)
            costs.append(speechplag("score", *arguments, "--out", self.folder / "run"))
        return sorted(costs, key=lambda cost: cost.seconds)[repeats // 2]

    def startup(self) -> None:
        report("`--help`", f"{median(speechplag('--help').seconds for _ in range(5)):.2f} s", "0.3 s")
        report("one transcript", self.score(self.one, "--sources", self.bank, repeats=3), "3 s")

    def sacrebleu(self) -> None:
        metrics = [BLEU(max_ngram_order=n, effective_order=True, tokenize="none") for n in range(1, 12)]
        sources = [normalize(row["text"]) for row in self.source_rows]
        sample = [normalize(row["transcript"]) for row in self.rows[: self.options.loop_rows]]
        began = time.process_time()
        for text in sample:
            for metric in metrics:
                max(metric.sentence_score(text, [source]).score for source in sources)
        loop = (time.process_time() - began) / len(sample)
        ours = self.score(self.exam, "--sources", self.bank, "--no-cohort")
        report(f"sacrebleu loop, {len(sources)} sources, 11 orders", f"{loop:.2f} s of CPU a response")
        report(f"`score --no-cohort`, {self.size:,} transcripts, all features", ours)
        wall, cpu = (loop * self.size / seconds for seconds in (ours.seconds, ours.cpu_seconds))
        report("speed against the loop", f"{wall:.0f}x ({cpu:.0f}x by CPU)", "150x or more")

    def cohort(self) -> None:
        for name, bank in (("with the bank", ("--sources", self.bank)), ("with no bank", ())):
            without, compared = self.score(self.exam, *bank, "--no-cohort"), self.score(self.exam, *bank)
            report(f"`score`, {self.size:,} transcripts, {name}", compared)
            report("time against `--no-cohort`", compared.over(without), "2x or less")

    def bank_size(self) -> None:
        count = self.options.sources
        padding = self.chains(count - len(self.source_rows), seed=1)
        rows = [(row["id"], row["text"]) for row in self.source_rows]
        large = self.table("bank", [*rows, *((f"pad{i}", t) for i, t in enumerate(padding))], ("id", "text"))
        report(f"indexing {count:,} sources, once", self.score(self.one, "--sources", large, "--no-cohort"))
        small, big = (self.score(self.exam, "--sources", bank, "--no-cohort") for bank in (self.bank, large))
        report(f"{self.size:,} transcripts against {count:,} sources", big)
        report(f"time against {len(rows)} sources", big.over(small), "3x or less")

    def scale(self) -> None:
        costs, day = [], self.table("day", self.simulated(A_DAY, seed=2))
        for seed, count in enumerate((self.options.responses // 10, self.options.responses), 3):
            costs.append(self.score(self.table("many", self.simulated(count, seed)), "--sources", self.bank))
            report(f"`score`, {count:,} simulated transcripts", costs[-1], "under 8 GB")
            report(f"adding {A_DAY} to them", speechplag("score", day, "--out", self.folder / "run"))
        report("time for ten times as many", costs[1].over(costs[0]), "15x or less")

    def simulated(self, count: int, seed: int) -> Iterator[list[str]]:
        random = np.random.default_rng(seed)
        for i, text in enumerate(self.chains(count, seed)):
            if i % RECITERS_ONE_IN == 0:
                words = self.source_rows[random.integers(len(self.source_rows))]["text"].split()[:150]
                text = " ".join(word for word in words if random.random() > 0.15)
            yield [f"r{seed}-{i}", f"p{seed}-{i // 4}", self.rows[i % len(self.rows)]["item"], text]

    def chains(self, count: int, seed: int) -> Iterator[str]:
        """Texts of the exam's lengths, in which each word follows the last as it does in honest answers."""
        random = np.random.default_rng(seed)
        answers = [row["transcript"].split() for row in self.rows if row["label"] == "0"]
        vocabulary, said = np.unique([word for answer in answers for word in answer], return_inverse=True)
        followers = np.roll(said, -1)[np.argsort(said, kind="stable")]
        times_said = np.bincount(said)
        first_follower = np.cumsum(times_said) - times_said
        for start in range(0, count, 5000):
            lengths = random.choice([len(answer) for answer in answers], min(5000, count - start))
            steps = [random.choice(said, len(lengths))]
            while len(steps) < lengths.max():
                steps.append(followers[first_follower[steps[-1]] + random.integers(times_said[steps[-1]])])
            for chain, length in zip(np.transpose(steps), lengths, strict=True):
                yield " ".join(vocabulary[chain[:length]].tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--exam", type=Path, default=EXAM, help="a folder with responses.csv and sources.csv")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--exam-rows", type=int, help="score only the exam's first rows")
    parser.add_argument("--loop-rows", type=int, default=20, help="responses for the sacrebleu loop")
    parser.add_argument("--sources", type=int, default=100_000, help="size of the large bank")
    parser.add_argument("--responses", type=int, default=200_000, help="size of the large run")
    parser.add_argument("--quick", action="store_true", help="small sizes, where start-up weighs far more")
    if parser.parse_args().quick:
        parser.set_defaults(exam_rows=1500, loop_rows=4, sources=3000, responses=5000)
    options = parser.parse_args()
    print(f"{usable_cores()} cores, load {os.getloadavg()[0]:.1f} at the start\n")
    print("| Measure | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="speechplag-benchmark-") as folder:
        benchmark = Benchmark(options, Path(folder))
        for part in options.only:
            getattr(benchmark, "bank_size" if part == "bank" else part)()


if __name__ == "__main__":
    main()
