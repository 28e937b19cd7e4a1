"""Kills speechplag at random moments, damages its cache, and checks that nothing is lost or left.

    python -m scripts.crash --kills 1000

A round kills one command up to six times, lets it finish, and compares what it leaves with an undisturbed
round. It needs Linux and the `test` extra, and works in a temporary folder with a cache of its own.
"""

import argparse
import gc
import io
import os
import pkgutil
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path
from random import Random

from threadpoolctl import threadpool_limits

import speechplag.review
from scripts.crash import scenarios
from scripts.crash.damage import damage_one_of
from scripts.crash.scenarios import Broken, Scenario, require
from scripts.crash.serving import Serve
from scripts.crash.victim import Victim
from speechplag.cohort import cohort
from speechplag.io.cache import cache_folder

#: Each with its share of the kills. Recordings and the server cost the most to start.
SCENARIOS: dict[str, tuple[type[Scenario], float]] = {
    "score": (scenarios.Score, 0.27),
    "forget": (scenarios.Forget, 0.27),
    "serve": (Serve, 0.14),
    "sources-add": (scenarios.AddCluster, 0.08),
    "sources-add-xlsx": (scenarios.AddClusterToWorkbook, 0.08),
    "migration": (scenarios.Migration, 0.14),
    "recordings": (scenarios.Recordings, 0.02),
}
_KILLS_A_ROUND = 6
_DAMAGE = 0.25
#: The recognizer and WordNet's tables are slow to build again, so they are damaged once in so many kills.
_MODELS_EVERY = 250
_HANG_SECONDS = 3600


class Trial:
    """One scenario's rounds, which all take place in one folder because runs remember paths."""

    def __init__(self, name: str, root: Path) -> None:
        self.name, self.scenario = name, SCENARIOS[name][0]()
        self.work, self.start, self.log = root / "work", root / f"start-{name}", root / "output.txt"
        self.work.mkdir()
        with chdir(self.work), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            self.scenario.prepare()
        self.work.rename(self.start)
        self.expected: dict[str, object] = {}
        self.steps, self.seconds = 0, 0.0

    def round(self, chance: Random, kills: int, tally: Counter[str]) -> None:
        """The first round must have no kills, and is what the others are compared with."""
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.start, self.work)
        self.log.write_text("")
        with chdir(self.work):
            self.scenario.begin_round()
            for attempt in range(1, kills + 1):
                if chance.random() < _DAMAGE:
                    parts = [cache_folder("banks"), cache_folder("transcripts")]
                    tally["damaged"] += damage_one_of(parts, chance)
                # Each attempt has less left to do, so its kill must come sooner.
                if not self._kill(chance, reach=attempt**-0.5):
                    break
                tally[self.name] += 1
                self.scenario.check_after_kill()
            self._finish()

    def _kill(self, chance: Random, reach: float) -> bool:
        """False if the work was done before the moment came."""
        if isinstance(self.scenario, Serve):
            if self.scenario.is_served():
                return False
            self.scenario.serve(self.log, chance)
            return True
        share = chance.uniform(0, reach)
        if chance.random() < 0.5:
            status = Victim(self.scenario.command, self.log).wait(share * self.seconds)
        else:
            status = Victim(self.scenario.command, self.log, 1 + int(share * self.steps)).wait(_HANG_SECONDS)
        require(status in (0, -9), f"it ended with {status}")
        return status != 0

    def _finish(self) -> None:
        if isinstance(self.scenario, Serve) and not self.scenario.is_served():
            self.scenario.serve(self.log, None)
        last = Victim(self.scenario.command, self.log)
        status = last.wait(_HANG_SECONDS)
        require(status == 0, f"the last attempt ended with {status}")
        self.scenario.check_finished(self.log.read_text())
        partial = [*Path().rglob("*.partial"), *cache_folder("scratch").iterdir()]
        left = [path for path in partial if path.is_file() or any(path.glob("files/*"))]
        left += filter(Path.is_file, Path(tempfile.gettempdir()).rglob("*"))
        left = list(map(str, left))
        # Or every later round would fail too.
        for path in Path(tempfile.gettempdir()).glob("*"):
            shutil.move(path, self.work)
        require(not left, f"temporary files were left: {left}")
        outcome = self.scenario.outcome()
        if not self.expected:
            self.expected, self.steps, self.seconds = outcome, last.steps, last.seconds
        differing = [name for name in outcome | self.expected if outcome.get(name) != self.expected.get(name)]
        require(not differing, f"these differ from an undisturbed round's: {differing}")


def prepare(names: list[str], root: Path) -> list[Trial]:
    """Also imports and compiles all that the commands need, so that a fork starts at once."""
    wordnet = cache_folder("wordnet")
    cohort._MOST_LATER = 10  # So that these small runs store an index of their rows, as large ones do.
    # This process maps files of the cache, so the one that gets damaged must be another.
    os.environ["SPEECHPLAG_CACHE"] = str(root / "warm-cache")
    (cache_folder() / "wordnet").symlink_to(wordnet)
    for module in pkgutil.walk_packages(speechplag.review.__path__, "speechplag.review."):
        import_module(module.name)
    Trial("forget", root)
    shutil.rmtree(root / "start-forget")
    trials = [Trial(name, root) for name in names]
    os.environ["SPEECHPLAG_CACHE"] = str(root / "cache")
    shutil.copytree(wordnet, cache_folder() / "wordnet")
    (root / "tmp").mkdir()
    os.environ["TMPDIR"] = tempfile.tempdir = str(root / "tmp")
    threadpool_limits(1)  # On inputs this small, more threads only spin.
    gc.freeze()  # Or each fork's collector would copy all of this process's memory.
    return trials


def crash(trials: list[Trial], args: argparse.Namespace, root: Path) -> int:
    tally: Counter[str] = Counter()
    deadline, kills, number = time.monotonic() + 60 * args.minutes, 0, 0
    while kills < args.kills and time.monotonic() < deadline:
        number += 1
        chance = Random(f"{args.seed} {number}")
        trial = min(trials, key=lambda each: tally[each.name] / SCENARIOS[each.name][1])
        if kills // _MODELS_EVERY > tally["models damaged"]:
            folders = cache_folder().glob(
                "recognizers/*" if tally["models damaged"] % 2 else "wordnet/tables*"
            )
            damage_one_of(list(folders), chance)
            tally["models damaged"] += 1
        try:
            if not trial.expected:
                trial.round(chance, 0, tally)
            trial.round(chance, min(chance.randint(1, _KILLS_A_ROUND), args.kills - kills), tally)
        except Broken as fault:
            tally["faults"] += 1
            kept = shutil.copytree(trial.work, root / f"fault-{number}")
            shutil.copy(trial.log, kept)
            print(f"Round {number}, {trial.name}: {fault}. Its files are in {kept}", flush=True)
            if not trial.expected:
                break
        kills = sum(tally[name] for name in SCENARIOS)
        if number % 20 == 0:
            print(f"{kills} kills so far: {dict(tally)}", flush=True)
    print(f"{kills} kills in {number} rounds:", ", ".join(f"{tally[t.name]} in {t.name}" for t in trials))
    print(f"{tally['damaged'] + tally['models damaged']} cache files damaged. {tally['faults']} faults.")
    return tally["faults"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS), metavar="SCENARIO")
    args = parser.parse_args()
    root = Path(tempfile.mkdtemp(prefix="speechplag-crash-")).resolve()
    if crash(prepare(args.only, root), args, root):
        return 1
    shutil.rmtree(root)
    return 0


if __name__ == "__main__":
    sys.exit(main())
