"""Times `speechplag evaluate` on the exam, beside another checkout if one is named.

    python -m scripts.benchmarks.evaluation --release ../speechplag-0.1

Where the evaluation data is absent, an exam of its size is simulated from word frequencies, and only its
times mean anything. Caches are warm. Needs Linux or macOS.
"""

import argparse
import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
from wordfreq import top_n_list, word_frequency

from scripts.benchmarks.run import EXAM, Cost, read_rows, report, speechplag
from speechplag.io.writing import write_table

COLUMNS = ("id", "speaker", "form", "item", "group", "label", "transcript")
RESPONSES, SOURCES, WORDS, ONE_IN = 8573, 211, 110, 43


def simulate(folder: Path) -> None:
    random, vocabulary = np.random.default_rng(0), [w for w in top_n_list("en", 5000) if w.isalpha()]
    shares = np.array([word_frequency(word, "en") for word in vocabulary])
    sources, answers = (
        random.choice(vocabulary, (count, WORDS), p=shares / shares.sum()) for count in (SOURCES, RESPONSES)
    )
    for words in answers[::ONE_IN]:
        recited = (np.arange(WORDS) < random.integers(25, WORDS)) & (random.random(WORDS) > 0.2)
        words[recited] = random.choice(sources)[recited]
    write_table(folder / "sources.csv", ("id", "text"), enumerate(map(" ".join, sources)))
    rows = (
        (number, number // 2, number // 2 % 10, number % 40, "", number % ONE_IN == 0, " ".join(words))
        for number, words in enumerate(answers)
    )
    write_table(folder / "responses.csv", COLUMNS, rows)


def timed(checkout: Path, exam: Path, folder: Path) -> tuple[Cost, dict]:
    """The cost and the figures of one checkout's `evaluate`, with a cache of its own."""
    rows = read_rows(exam / "responses.csv")
    few = [row for label in "01" for row in [row for row in rows if row["label"] == label][:30]]
    folder.mkdir()
    write_table(folder / "few.csv", list(few[0]), (row.values() for row in few))
    options = ("--sources", exam / "sources.csv", "--out", folder / "report")
    own = {"PYTHONPATH": str(checkout), "SPEECHPLAG_CACHE": str(folder / "cache")}
    with chdir(checkout), patch.dict(os.environ, own):
        speechplag("evaluate", folder / "few.csv", *options, "--model", "default", "--no-experiments")
        cost = speechplag("evaluate", exam / "responses.csv", *options)
    return cost, json.loads((folder / "report" / "metrics.json").read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--exam", type=Path, help="a folder with responses.csv and sources.csv")
    parser.add_argument("--release", type=Path, help="a checkout of the release to compare with")
    args = parser.parse_args()
    if args.exam and not (args.exam / "responses.csv").is_file():
        parser.error(f"{args.exam} has no responses.csv")
    if args.release and not (args.release / "speechplag").is_dir():
        parser.error(f"{args.release} is not a checkout of speechplag")
    with tempfile.TemporaryDirectory() as name:
        folder, exam = Path(name), (args.exam or EXAM).resolve()
        if not exam.is_dir():
            print("The exam is SIMULATED, since the evaluation data is absent.")
            simulate(exam := folder)
        print("| Measure | Result | Target |\n|---|---|---|")
        costs = []
        for title, checkout in (("this checkout", Path(__file__).parents[2]), ("the release", args.release)):
            if checkout:
                cost, figures = timed(checkout.resolve(), exam, folder / title)
                found = f"F1 {figures['f1']:.3f}, {len(figures['experiments'])} experiments"
                report(f"`evaluate`, {figures['responses']:,} transcripts, {title}", f"{cost}; {found}")
                costs.append(cost)
        if args.release:
            report("time against the release", costs[0].over(costs[1]), "0.33x or less")


if __name__ == "__main__":
    main()
