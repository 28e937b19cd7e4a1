"""Times the review app while many raters work at once on a large run, and checks that no decision is lost.

A supervisor goes through the candidates and a platform reads the feed of changes, first alone and then among
the raters. The run is simulated, by scripts/data/large_run.py. The server is `speechplag serve` in a process
of its own, reached over loopback.
"""

import argparse
import json
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from scripts.data.large_run import build_run
from speechplag import run
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Account, Role

SEARCHES = ("my hometown", "the", "in my opinion", "restaurant", "learned outside school", "#1234")
#: A supervisor's and a platform's mean seconds between two requests.
BRISK_PAUSE = 0.05


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "speechplag", "serve", str(folder), "--port", "0", "--no-link"]
    quiet = os.environ | {"PYTHONWARNINGS": "ignore:resource_tracker"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=quiet) as server:
        try:
            yield next(line.strip() for line in server.stdout or () if "http" in line)
        finally:
            # No orderly shutdown: what was acknowledged must be stored already.
            server.kill()


class Visitor(ABC):
    """Has an account in a role, and times its requests."""

    role: Role

    def __init__(self, store: run.Store, origin: str, pause: float) -> None:
        self.name, self.pause = f"{self.role} {secrets.token_hex(4)}", pause
        self.chance = random.Random(store.value("SELECT count(*) FROM accounts"))
        secret = accounts.add(store, self.name, self.role)
        self.client = httpx.Client(base_url=origin, timeout=60)
        if self.role is Role.PLATFORM:
            self.client.headers["Authorization"] = f"Bearer {secret}"
        else:
            session = accounts.open_session(store, Account(self.name, self.role))
            self.client.cookies[f"speechplag-{httpx.URL(origin).port}"] = session
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @abstractmethod
    def work(self, until: float) -> None: ...

    def rest(self) -> None:
        time.sleep(self.chance.uniform(0, 2 * self.pause))

    def timed(self, kind: str, path: str, form: dict[str, str] | None = None) -> httpx.Response:
        started = time.perf_counter()
        answer = self.client.post(path, data=form) if form else self.client.get(path)
        self.seconds[kind].append(time.perf_counter() - started)
        if answer.is_error:
            raise SystemExit(f"{path}: {answer.status_code}")
        return answer


class Rater(Visitor):
    """Opens a response, loads its sound, decides, and now and then looks through the queue."""

    role = Role.RATER

    def __init__(self, store: run.Store, origin: str, pause: float) -> None:
        super().__init__(store, origin, pause)
        self.forms = store.column("SELECT DISTINCT form FROM responses")
        self.clusters = store.column("SELECT id FROM clusters")
        self.decided: list[tuple[str, int, str]] = []

    def work(self, until: float) -> None:
        time.sleep(self.chance.uniform(0, self.pause))
        path = self.timed("decision", "/next", _hidden(self.timed("queue", "/"))).headers["location"]
        while time.monotonic() < until and path.startswith("/responses/"):
            page = self.timed("response page", path)
            path = page.url.path
            if "audio.wav" in page.text:
                self.timed("waveform", f"{path}/waveform.svg")
                self.timed("audio", f"{path}/audio.wav")
            self.rest()
            if self.chance.random() < 0.3:
                self.timed(*self.somewhere_else())
            verdict = self.chance.choice(["plagiarized", "not_plagiarized", "unsure"])
            answer = self.timed("decision", f"{path}/decisions", _hidden(page) | {"verdict": verdict})
            self.decided.append((self.name, int(path.rpartition("/")[2]), verdict))
            path = answer.headers["location"]

    def somewhere_else(self) -> tuple[str, str]:
        pick = self.chance.choice
        return pick(
            [
                ("queue", pick(["/", "/?decided=no", "/?decided=rated", "/?status=all&page=2000"])),
                ("queue", f"/?status={pick(['review', 'clear'])}&form={pick(self.forms)}"),
                ("search", f"/?status={pick(['review', 'all'])}&{httpx.QueryParams(search=pick(SEARCHES))}"),
                ("cluster page", f"/clusters/{pick(self.clusters)}"),
            ]
        )


class Supervisor(Visitor):
    """Opens a list of candidates, early or late in it or by a search, then one of them, and may decide."""

    role = Role.SUPERVISOR

    def work(self, until: float) -> None:
        while time.monotonic() < until:
            page, search = self.chance.randint(2, 1000), f"c{self.chance.randrange(100):03}"
            lists = ("", "", f"page={page // 20 + 1}", f"among=all&page={page}", f"among=all&search={search}")
            listed = self.timed("candidate list", f"/candidates?{self.chance.choice(lists)}")
            self.rest()
            path = self.chance.choice(re.findall(r'href="(/candidates/\d+)"', listed.text))
            form = _hidden(self.timed("candidate page", path))
            if self.chance.random() < 0.3:
                self.timed("decision", f"{path}/decisions", form | {"verdict": "plagiarized"})
            self.rest()


class Platform(Visitor):
    """Reads a page of changes, from anywhere in the feed."""

    role = Role.PLATFORM

    def __init__(self, store: run.Store, origin: str, pause: float) -> None:
        super().__init__(store, origin, pause)
        self.cursors = store.column("SELECT cursor FROM changes")

    def work(self, until: float) -> None:
        while time.monotonic() < until:
            self.timed("change feed", f"/api/changes?cursor={self.chance.choice(self.cursors)}")
            self.rest()


def _hidden(page: httpx.Response) -> dict[str, str]:
    return dict(re.findall(r'type="hidden" name="(token|evidence)" value="(\w+)"', page.text))


def measure(folder: Path, rater_count: int, seconds: float, pause: float) -> bool:
    with run.Store(folder) as store:
        with serving(folder) as origin, ThreadPoolExecutor(rater_count + 2) as pool:
            raters = [Rater(store, origin, pause) for _ in range(rater_count)]
            visitors = [Supervisor(store, origin, BRISK_PAUSE), Platform(store, origin, BRISK_PAUSE), *raters]
            until = time.monotonic() + seconds
            list(pool.map(lambda visitor: visitor.work(until), visitors))
        query = f"SELECT account, response, verdict FROM decisions WHERE account IN {run.store.LISTED}"
        stored = Counter(map(tuple, store.db.execute(query, (json.dumps([r.name for r in raters]),))))
        size = store.value("SELECT count(*) FROM responses")
    made = Counter(decision for rater in raters for decision in rater.decided)
    lost, extra = (made - stored).total(), (stored - made).total()
    doubled = made.total() - len({number for _, number, _ in made})
    print(f"\n{size:,} responses for {seconds:g} s, with a supervisor and a platform")
    if raters:
        print(f"and {rater_count} raters, with a mean pause of {pause:g} s a response")
        print(f"{made.total():,} ratings: {lost} lost, {extra} stored twice, {doubled} handed to two raters")
    times = defaultdict(list)
    for visitor in visitors:
        for kind, taken in visitor.seconds.items():
            times[kind] += taken
    pages = times.keys() - {"audio", "waveform", "change feed"}
    times["all pages"] = [taken for kind in pages for taken in times[kind]]
    print(f"{'ms':<15}{'requests':>9}{'median':>8}{'95%':>8}{'slowest':>8}")
    for kind, taken in sorted(times.items()):
        figures = "".join(f"{1000 * value:8.0f}" for value in np.percentile(taken, [50, 95, 100]))
        print(f"{kind:<15}{len(taken):9,}{figures}")
    return not (lost or extra or doubled)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--responses", type=int, default=200_000)
    add("--raters", type=int, default=15)
    add("--seconds", type=float, default=20, help="how long each measurement lasts")
    add("--pause", type=float, nargs="+", default=[2, 0], help="a rater's mean seconds on one response")
    add("--run", type=Path, help="keep the simulated run here, and use it again if it is there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.run or Path(scratch, "run")
        if not run.Store.exists(folder):
            build_run(folder, args.responses)
        measure(folder, 0, args.seconds, 0)
        intact = [measure(folder, args.raters, args.seconds, pause) for pause in args.pause]
    return 0 if all(intact) else 1


if __name__ == "__main__":
    sys.exit(main())
