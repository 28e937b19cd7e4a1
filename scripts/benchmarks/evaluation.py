"""Times `speechplag evaluate` on the exam, beside another checkout if one is named.

    python -m scripts.benchmarks.evaluation --release ../speechplag-0.1

Where the evaluation data is absent, an exam of its size is simulated from word frequencies, and only its
times mean anything. Caches are warm.
"""

import argparse
import json
import os
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from scripts.benchmarks.timing import Cost, report, speechplag, start_report
from scripts.data.simulated_exam import DATA, exam_or_stand_in, read_rows
from speechplag.io.writing import write_table


def timed(checkout: Path, exam: Path, folder: Path, cache: Path | None) -> tuple[Cost, dict]:
    """The cost and the figures of one checkout's `evaluate`, after a small one that warms its caches."""
    rows = read_rows(exam / "responses.csv")
    few = [row for label in "01" for row in [row for row in rows if row["label"] == label][:30]]
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "few.csv", list(few[0]), (row.values() for row in few))
    options = ("--sources", exam / "sources.csv", "--out", folder / "report")
    own = {"PYTHONPATH": str(checkout)} | ({"SPEECHPLAG_CACHE": str(cache)} if cache else {})
    with chdir(checkout), patch.dict(os.environ, own):
        speechplag("evaluate", folder / "few.csv", *options, "--model", "default", "--no-experiments")
        cost = speechplag("evaluate", exam / "responses.csv", *options)
    return cost, json.loads((folder / "report" / "metrics.json").read_bytes())


def contents(figures: object, path: str = "") -> set[str]:
    """The name of every figure. An experiment is known by its topic and name."""
    if isinstance(figures, list):
        figures = {
            f"{each.get('topic', '')} {each.get('name', place)}" if isinstance(each, dict) else place: each
            for place, each in enumerate(figures)
        }
    if not isinstance(figures, dict):
        return {path}
    return {name for key, value in figures.items() for name in contents(value, f"{path}/{key}")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA, help="the evaluation data, with its exam")
    parser.add_argument("--release", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--keep", type=Path, help="keep the reports and the release's cache here")
    args = parser.parse_args()
    if args.release and not (args.release / "speechplag").is_dir():
        parser.error(f"{args.release} is not a checkout of speechplag")
    with tempfile.TemporaryDirectory() as name:
        folder = args.keep.resolve() if args.keep else Path(name)
        exam = exam_or_stand_in(args.data / "exam", Path(name))
        start_report()

        def reported(title: str, checkout: Path, cache: Path | None) -> tuple[Cost, set[str]]:
            cost, figures = timed(checkout.resolve(), exam, folder / title, cache)
            found = f"F1 {figures['f1']:.3f}, {len(figures['experiments'])} experiments"
            report(f"`evaluate`, {figures['responses']:,} transcripts, {title}", f"{cost}; {found}")
            return cost, contents(figures)

        cost, ours = reported("this checkout", Path(__file__).parents[2], None)
        if args.release:
            old_cost, theirs = reported("the release", args.release, folder / "cache")
            report("time against the release", cost.over(old_cost), "0.33x or less")
            report("figures that only the release gives", ", ".join(sorted(theirs - ours)) or "none", "none")


if __name__ == "__main__":
    main()
