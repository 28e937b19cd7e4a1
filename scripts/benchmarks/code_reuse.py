"""Measures `speechplag code compare`, and Dolos if it is installed, on the corpora that are given."""

import argparse
import csv
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from scripts.data.code_corpora import TRANSLATIONS, dolos_command, soco, translations
from speechplag.classifier.metrics import Confusion
from speechplag.code import compare, read_code, train_reuse
from speechplag.code.reuse_model import METHODS

#: Dolos's defaults first, then two finer settings (k-gram length, window).
DOLOS_SETTINGS = ((23, 17), (12, 17), (12, 4))

#: Each pair's score, and whether it is marked. Dolos marks none.
Scores = dict[frozenset[str], tuple[float, bool]]
System = Callable[[Path], Scores]


def by_speechplag(code: object, **options: object) -> Scores:
    return {frozenset((pair.a, pair.b)): (pair.score, pair.reused) for pair in compare(code, **options)}


def by_dolos(home: Path, settings: tuple[int, int], folder: Path) -> Scores:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "pairs.csv")
        subprocess.run(dolos_command(home, folder, out, *settings), check=True)
        rows = csv.DictReader(out.read_text(encoding="utf-8").splitlines())
        return {frozenset((row["a"], row["b"])): (float(row["score"]), False) for row in rows}


def print_decisions(name: str, scores: Scores, reused: Iterable[tuple[str, str]]) -> None:
    known = set(map(frozenset, reused))
    labels = [pair in known for pair in scores]
    values, marks = zip(*scores.values(), strict=True)
    at = Confusion.of(labels, marks)
    precision, recall, _ = precision_recall_curve(labels, values)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    marked = f"  precision {at.precision:.3f}  recall {at.recall:.3f}  F1 {at.f1:.3f}" if any(marks) else ""
    print(f"  {name:14} AP {average_precision_score(labels, values):.3f}  best F1 {best:.3f}{marked}")


def on_soco(folder: Path, systems: dict[str, System]) -> None:
    for language, role in (("c", "training data"), ("java", "test data")):
        reused = soco(folder, language)[1]
        print(f"SOCO {language} ({role}), {len(reused)} re-used pairs")
        for name, system in systems.items():
            if language == "java" or name in METHODS:
                print_decisions(name, system(folder / language), reused)
    across = [pair.reused for pair in compare(folder) if pair.a.endswith(".c") != pair.b.endswith(".c")]
    print(f"SOCO C against Java (same tasks, unlabelled): {sum(across)} of {len(across):,} pairs marked")


def on_irplag(folder: Path, systems: dict[str, System]) -> None:
    """Each task is compared by itself, and each file is judged by its score with the task's original."""
    print("IR-Plag, area under the ROC curve")
    for name, system in systems.items():
        rows = [
            (task.name, max(pair - {original}), *verdict)
            for task in sorted(folder.glob("case-*"))
            for pair, verdict in system(task).items()
            for original in pair
            if original.startswith("original/")
        ]
        tasks, files, scores, marks = map(np.array, zip(*rows, strict=True))
        copied = np.char.startswith(files, "plagiarized/")
        levels = [~copied | np.char.startswith(files, f"plagiarized/L{level}/") for level in range(1, 7)]
        subsets = [np.ones_like(copied), *levels, *(tasks == task for task in np.unique(tasks))]
        pooled, *rest = (roc_auc_score(copied[subset], scores[subset]) for subset in subsets)
        by_level = " ".join(f"{area:.2f}" for area in rest[:6])
        print(f"  {name:14} pooled {pooled:.3f}  mean of tasks {np.mean(rest[6:]):.3f}  levels {by_level}")
        if marks.any():
            at = Confusion.of(copied, marks)
            print(f"  {'':14} marks {at.recall:.0%} of the copies and {at.false_flag_rate:.0%} of the others")


def on_irplag_singly(folder: Path) -> None:
    """Four in five files of a task are copies. Here each copy meets only the original and the others."""
    marks: dict[str, list[bool]] = {}
    for task in sorted(folder.glob("case-*")):
        files = read_code(task).files
        honest = [file for file in files if not file.id.startswith("plagiarized/")]
        (original,) = (file.id for file in honest if file.id.startswith("original/"))
        for pair, (_, marked) in by_speechplag(honest).items():
            if original in pair:
                marks.setdefault("others", []).append(marked)
        for copy in (file for file in files if file not in honest):
            _, marked = by_speechplag([*honest, copy])[frozenset((original, copy.id))]
            marks.setdefault(copy.id.split("/")[1], []).append(marked)
    print("  one copy at a time, marked:", *(f"{name} {np.mean(each):.0%}" for name, each in marks.items()))


def on_conplag(folder: Path, systems: dict[str, System]) -> None:
    """Each problem's files are compared together. Only some of their pairs have a label."""
    rows = list(csv.DictReader((folder / "labels.csv").read_text(encoding="utf-8").splitlines()))
    labelled = {(f"{row['sub1']}.java", f"{row['sub2']}.java"): row["verdict"] == "1" for row in rows}
    reused = [pair for pair, copied in labelled.items() if copied]
    for version, kind in (("version_1", "as submitted"), ("version_2", "without templates")):
        print(f"ConPlag {kind}, {len(reused)} re-used pairs of {len(labelled)}")
        with tempfile.TemporaryDirectory() as scratch:
            for row in rows:
                pair = folder / version / f"{row['sub1']}_{row['sub2']}"
                shutil.copytree(pair, Path(scratch, row["problem"]), dirs_exist_ok=True)
            for name, system in systems.items():
                scores: Scores = {}
                for problem in Path(scratch).iterdir():
                    scores |= system(problem)
                print_decisions(name, {pair: scores[pair] for pair in map(frozenset, labelled)}, reused)


def on_translations() -> None:
    """Pairs across the two languages. The cross-language forest is refitted without each exercise in turn."""
    files, reused = translations()
    print(f"Model-written translations, {len(reused)} re-used pairs")
    results = {method: by_speechplag(TRANSLATIONS, method=method) for method in METHODS}
    for a, _ in reused:
        task = a.split("/")[0] + "/"
        model = train_reuse(
            [file for file in files if not file.id.startswith(task)],
            [pair for pair in reused if not pair[0].startswith(task)],
            method="crosslingual",
        )
        held_out = by_speechplag(files, model=model).items()
        results["crosslingual"] |= {pair: value for pair, value in held_out if min(pair).startswith(task)}
    for method, scores in results.items():
        across = {pair: value for pair, value in scores.items() if sum(n.endswith(".c") for n in pair) == 1}
        print_decisions(method, across, reused)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soco", type=Path, help="the folder fire14-source-code-training-dataset")
    parser.add_argument("--irplag", type=Path, help="the folder IR-Plag-Dataset")
    parser.add_argument("--conplag", type=Path, help="ConPlag's folder versions")
    parser.add_argument("--dolos", type=Path, help="where @dodona/dolos-lib is installed")
    args = parser.parse_args()
    systems: dict[str, System] = {method: partial(by_speechplag, method=method) for method in METHODS}
    if args.dolos:
        systems |= {f"Dolos {k}/{w}": partial(by_dolos, args.dolos, (k, w)) for k, w in DOLOS_SETTINGS}
    on_translations()
    if args.soco:
        on_soco(args.soco, systems)
    if args.irplag:
        on_irplag(args.irplag, systems)
        on_irplag_singly(args.irplag)
    if args.conplag:
        on_conplag(args.conplag, systems)


if __name__ == "__main__":
    main()
