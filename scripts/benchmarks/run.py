"""Times whole `speechplag` processes on transcripts, each beside what it is to be compared with.

    python -m scripts.benchmarks.run --quick
    python -m scripts.benchmarks.run --only crowd adding --keep large-runs

The large bank and the large runs are simulated: chains of word pairs drawn from the exam's honest
answers, with recitations planted among them. Where the evaluation data is absent, it is simulated too.
Caches are warm.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np
from sacrebleu import BLEU

from scripts.benchmarks.timing import Cost, middle, report, serving, speechplag, start_report
from scripts.data.large_run import keep_results, pad
from scripts.data.simulated_exam import DATA, RECITERS_ONE_IN, Exam, exam_or_stand_in, recitation
from speechplag import Response
from speechplag.io.writing import write_table
from speechplag.run import Store
from speechplag.text import normalize

PARTS = (
    "startup",
    "sacrebleu",
    "cohort",
    "scripted",
    "retellings",
    "long",
    "bank",
    "crowd",
    "adding",
    "scale",
)
A_DAY = 500
POSTS = 9


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder, self.random = options, folder, np.random.default_rng(5)
        found = exam_or_stand_in(options.data / "exam", folder)
        self.exam, self.bank = Exam(found), folder / "sources.csv"
        shutil.copy(found / "sources.csv", self.bank)
        responses = self.exam.responses[: options.exam_rows]
        self.size, self.all = len(responses), self.table("exam", responses)
        self.one = self.table("one", responses[:1])
        self.score(self.table("warm", responses[:100]), "--sources", self.bank)

    def table(self, name: str, responses: Iterable[Response]) -> Path:
        rows = ((each.id, each.speaker, each.item, each.text) for each in responses)
        write_table(self.folder / f"{name}.csv", ("id", "speaker", "item", "transcript"), rows)
        return self.folder / f"{name}.csv"

    def score(self, *arguments: object) -> Cost:
        """Score into a new run."""
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        return speechplag("score", *arguments, "--out", self.folder / "run")

    def built(self, name: str, build: Callable[[Path], object]) -> Path:
        """A large run, which is made only if `--keep` does not have it."""
        if not (run := self.folder / name).exists():
            shutil.rmtree(partial := self.folder / "partial", ignore_errors=True)
            build(partial)
            partial.rename(run)
        keep_results(run)
        return run

    def startup(self) -> None:
        report("`--help`", f"{median(speechplag('--help').seconds for _ in range(5)):.2f} s", "0.3 s")
        report(
            "one transcript", middle(self.score(self.one, "--sources", self.bank) for _ in range(3)), "3 s"
        )

    def sacrebleu(self) -> None:
        metrics = [BLEU(max_ngram_order=n, effective_order=True, tokenize="none") for n in range(1, 12)]
        sources = list(map(normalize, self.exam.sources.values()))
        sample = [normalize(each.text) for each in self.exam.responses[: self.options.loop_rows]]
        began = time.process_time()
        for text in sample:
            for metric in metrics:
                max(metric.sentence_score(text, [source]).score for source in sources)
        loop = (time.process_time() - began) / len(sample)
        ours = self.score(self.all, "--sources", self.bank, "--no-cohort")
        report(f"sacrebleu loop, {len(sources)} sources, 11 orders", f"{loop:.2f} s of CPU a response")
        report(f"`score --no-cohort`, {self.size:,} transcripts, all features", ours)
        wall, cpu = (loop * self.size / seconds for seconds in (ours.seconds, ours.cpu_seconds))
        report("speed against the loop", f"{wall:.0f}x ({cpu:.0f}x by CPU)", "150x or more")

    def cohort(self) -> None:
        for name, bank in (("with the bank", ("--sources", self.bank)), ("with no bank", ())):
            without, compared = self.score(self.all, *bank, "--no-cohort"), self.score(self.all, *bank)
            report(f"`score`, {self.size:,} transcripts, {name}", compared)
            report("time against `--no-cohort`", compared.over(without), "2x or less")

    def scripted(self) -> None:
        options = (self.all, "--no-cohort")
        without, judged = self.score(*options, "--no-scripted"), self.score(*options)
        milliseconds = 1000 * (judged.cpu_seconds - without.cpu_seconds) / self.size
        report("`scripted`, against `--no-scripted`", f"{milliseconds:.2f} ms of CPU a transcript", "2 ms")

    def retellings(self) -> None:
        responses, items = (self.options.data / "retellings" / f"{n}.csv" for n in ("responses", "items"))
        if not responses.is_file():
            report("the retellings", f"not in {responses.parent}, so they are SIMULATED")
            responses, items = self.following(items=6, speakers=90, words=300)
        without, given = self.score(responses), self.score(responses, "--items", items)
        report("retellings with `--items`", given)
        report("time against none", given.over(without), "1.5x or less")

    def long(self) -> None:
        for name, bank in (("with the bank", ("--sources", self.bank)), ("with no bank", ())):
            costs = []
            for words in (1500, 15_000):
                responses, items = self.following(items=1, speakers=6, words=words)
                costs.append(self.score(responses, "--items", items, *bank))
            report(f"six responses that follow an item of 15,000 words, {name}", costs[1])
            report("time against 1,500 words", costs[1].over(costs[0]), "10x or less")

    def following(self, *, items: int, speakers: int, words: int) -> tuple[Path, Path]:
        """Tables of responses that follow their items with many slips, and of those items."""
        said = (word for response in self.exam.responses for word in response.text.split())
        texts = {f"q{number}": list(islice(said, words)) for number in range(items)}
        write_table(self.folder / "items.csv", ("item", "text"), ((k, " ".join(v)) for k, v in texts.items()))

        def retold(text: list[str]) -> str:
            return " ".join(np.where(self.random.random(words) < 0.25, self.random.permutation(text), text))

        responses = (
            Response(f"{item}-{i}", transcript=retold(text), speaker=f"{item}-{i}", item=item)
            for item, text in texts.items()
            for i in range(speakers)
        )
        return self.table("following", responses), self.folder / "items.csv"

    def bank_size(self) -> None:
        count, sources, large = self.options.sources, self.exam.sources, self.folder / "bank.csv"
        padding = {f"pad{i}": text for i, text in enumerate(self.exam.chains(count - len(sources), seed=1))}
        write_table(large, ("id", "text"), (sources | padding).items())
        report(f"indexing {count:,} sources, once", self.score(self.one, "--sources", large, "--no-cohort"))
        small, big = (self.score(self.all, "--sources", bank, "--no-cohort") for bank in (self.bank, large))
        report(f"{self.size:,} transcripts against {count:,} sources", big)
        report(f"time against {len(sources)} sources", big.over(small), "3x or less")

    def crowd(self) -> None:
        count, script, item = self.options.crowd, max(self.exam.scripts, key=len), self.exam.responses[0].item

        def build(run: Path) -> None:
            texts = (recitation(script, self.random) for _ in range(count))
            crowd = [Response(f"c{i}", transcript=t, speaker=f"c{i}", item=item) for i, t in enumerate(texts)]
            others = self.exam.simulated(count // 5, seed=6)
            speechplag("score", self.table("crowd", [*crowd, *others]), "--out", run)

        run, seconds = self.built(f"crowd of {count}", build), []
        seed = _size(run)
        with serving(run) as ask:
            for i, own in enumerate(self.exam.chains(1 + POSTS, seed)):
                for kind, text in (("own", own), ("recited", recitation(script, self.random))):
                    fields = {"speaker": f"{kind}{seed}-{i}", "item": item, "transcript": text}
                    taken, result = ask("transcripts?wait=120", **fields)
                    seconds.append(taken)
                if result["status"] != "shared":
                    sys.exit(f"a recitation was posted, and is {result['status']}")
        # The first posts also start the scoring process.
        unrelated, joining = median(seconds[2::2]), median(seconds[3::2])
        report(f"a post that joins a cluster of {count:,}", f"{joining:.2f} s")
        report("time against an unrelated post", f"{joining / unrelated:.2f}x", "2x or less")

    def adding(self) -> None:
        count = self.options.responses // 10

        def score(run: Path) -> None:
            many = self.table("many", self.exam.simulated(count, seed=3))
            speechplag("score", many, "--sources", self.bank, "--out", run)

        def grow(run: Path) -> None:
            shutil.copytree(small, run)
            more = list(self.exam.simulated(9 * count, seed=4))
            pad(run, (each for i, each in enumerate(more) if i % RECITERS_ONE_IN), more[::RECITERS_ONE_IN])

        small = self.built(f"run of {count}", score)
        self.add_days(small, self.built(f"padded run of {10 * count}", grow))

    def scale(self) -> None:
        costs, runs = [], [self.folder / "smaller", self.folder / "larger"]
        for run, count in zip(runs, (self.options.responses // 10, self.options.responses), strict=True):
            shutil.rmtree(run, ignore_errors=True)
            many = self.table("many", self.exam.simulated(count, seed=3))
            costs.append(speechplag("score", many, "--sources", self.bank, "--out", run))
            report(f"`score`, {count:,} simulated transcripts", costs[-1], "under 8 GB")
        report("time for ten times as many", costs[1].over(costs[0]), "15x or less")
        self.add_days(*runs)

    def add_days(self, small: Path, large: Path) -> None:
        """The same three days' responses are added to each, and the middle cost counts."""
        sizes = _size(small), _size(large)
        days = [self.table(f"day{n}", self.exam.simulated(A_DAY, seed=sizes[1] + n)) for n in range(3)]
        by_day = [[speechplag("score", day, "--out", run) for run in (small, large)] for day in days]
        costs = [middle(each) for each in zip(*by_day, strict=True)]
        for size, cost in zip(sizes, costs, strict=True):
            report(f"adding {A_DAY} to a run of {size:,}", cost)
        report("time against the smaller run", costs[1].over(costs[0]), "1.5x or less")


def _size(run: Path) -> int:
    with Store(run) as store:
        return sum(store.counts().values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--data", type=Path, default=DATA, help="the evaluation data, with its exam and retellings")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--keep", type=Path, help="build the large runs here, and use them again if they are there")
    add("--exam-rows", type=int, help="score only the exam's first rows")
    add("--loop-rows", type=int, default=20, help="responses for the sacrebleu loop")
    add("--sources", type=int, default=100_000, help="size of the large bank")
    add("--responses", type=int, default=200_000, help="size of the large run")
    add("--crowd", type=int, default=10_000, help="size of the large cluster")
    add("--quick", action="store_true", help="small sizes, where start-up weighs far more")
    if parser.parse_args().quick:
        parser.set_defaults(exam_rows=1500, loop_rows=4, sources=3000, responses=5000, crowd=300)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="speechplag-benchmark-") as scratch:
        folder = options.keep.resolve() / "speechplag-benchmark" if options.keep else Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        benchmark = Benchmark(options, folder)
        start_report()
        for part in options.only:
            getattr(benchmark, "bank_size" if part == "bank" else part)()


if __name__ == "__main__":
    main()
