"""Counts how many of ICNALE's opinion speeches are called scripted, by region and proficiency.

    python -m scripts.benchmarks.style_icnale MultiLLMDebate/BaselineDatasets --read 30

The folder is part of the GitHub repository Kaan0029/MultiLLMDebate. It is for evaluation only: nothing in the
model or its threshold may be chosen on it.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from speechplag.features.style import measure_style, scripted_threshold


def read_speeches(folder: Path) -> dict[str, dict[str, str]]:
    """Each row by its name, which is like SM_JPN_SMK1_136_B1_2: region, task, speaker and level."""
    speeches = {}
    for part in ("train", "dev", "test"):
        with (folder / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            speeches |= {row["speaker_id"]: row for row in csv.DictReader(file)}
    return speeches


def clustered(speeches: dict[str, dict[str, str]]) -> set[str]:
    """The speeches that a run finds to share words with another."""
    with tempfile.TemporaryDirectory() as folder:
        table, run = Path(folder) / "responses.csv", Path(folder) / "run"
        with table.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["id", "speaker", "item", "transcript"])
            for name, row in speeches.items():
                _, region, task, speaker, *_ = name.split("_")
                writer.writerow([name, region + speaker, task[:3], row["transcript"]])
        subprocess.run([sys.executable, "-m", "speechplag", "score", table, "--out", run], check=True)
        with (run / "results.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["id"] for row in csv.DictReader(file) if row["status"] == "shared"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--read", type=int, default=0, help="print this many of the highest unclustered")
    arguments = parser.parse_args()
    speeches = read_speeches(arguments.folder)
    shared = clustered(speeches)
    scores = {
        name: style.score for name, row in speeches.items() if (style := measure_style(row["transcript"]))
    }
    chosen = scripted_threshold(list(scores.values()))
    print(f"\n{len(speeches)} speeches, {len(scores)} of them long enough. {chosen}")
    groups = defaultdict(list)
    for name, score in scores.items():
        region, level = name.split("_")[1], speeches[name]["cefr_label"]
        for group in (
            ["clustered"] if name in shared else ["unclustered", f"region {region}", f"level {level}"]
        ):
            groups[group].append(score)
    print("Group | speeches | called scripted | at 0.75")
    for group, own in sorted(groups.items()):
        count, lenient = sum(score >= chosen.threshold for score in own), sum(score >= 0.75 for score in own)
        print(f"{group} | {len(own)} | {count} ({count / len(own):.1%}) | {lenient / len(own):.1%}")
    for name in sorted(scores.keys() - shared, key=scores.__getitem__, reverse=True)[: arguments.read]:
        print(f"\n{name} {scores[name]:.3f}", *speeches[name]["transcript"].split())


if __name__ == "__main__":
    main()
