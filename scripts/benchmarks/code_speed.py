"""Times `speechplag code compare` beside Dolos, from start to exit, on a seeded sample of Java files."""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scripts.data.code_corpora import TRANSLATIONS, dolos_command
from speechplag.code import read_code


def timed(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of processor time (0 on Windows)."""
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of Java files, such as 40authors")
    parser.add_argument("--dolos", type=Path, required=True, help="where @dodona/dolos-lib is installed")
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="1 is the quick mode")
    args = parser.parse_args()
    files = read_code(args.folder).java().files
    sample = random.Random(0).sample(files, min(args.files, len(files)))
    with tempfile.TemporaryDirectory() as scratch:
        code, out = Path(scratch, "code"), Path(scratch, "pairs.csv")
        code.mkdir()
        for number, file in enumerate(sample):
            (code / f"{number}.java").write_text(file.text, encoding="utf-8")
        program = str(Path(sys.executable).with_name("speechplag"))
        commands = {
            "speechplag": [program, "code", "compare", str(code), "--out", str(out)],
            "Dolos": dolos_command(args.dolos, code, out),
        }
        # An installed package has its bytecode compiled; some environments forbid writing it.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        timed([program, "code", "compare", str(TRANSLATIONS), "--out", str(out)])
        rounds = [{name: timed(command) for name, command in commands.items()} for _ in range(args.rounds)]
    lines = sum(file.text.count("\n") for file in sample)
    print(f"{len(sample):,} files, {lines:,} lines, median of {args.rounds}")
    for place, clock in enumerate(("clock", "processor")):
        ours, theirs = (statistics.median(one[name][place] for one in rounds) for name in commands)
        if ours:
            print(f"{clock:9}  speechplag {ours:.1f} s  Dolos {theirs:.1f} s  ratio {theirs / ours:.1f}")


if __name__ == "__main__":
    main()
