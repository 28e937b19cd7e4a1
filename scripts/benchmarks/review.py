"""Times the review app while many raters work at once on a large run, and checks that no decision is lost.

The run is simulated: part of the exam data and the sample recordings are really scored, and their rows
are then copied. The server is `speechplag serve` in a process of its own, reached over loopback.
"""

import argparse
import json
import os
import random
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from speechplag import run
from speechplag.io.bank_editing import add_sources
from speechplag.io.banks import read_sources
from speechplag.io.responses import read_responses
from speechplag.run.steps.status import mark_for_review
from speechplag.run.store import accounts
from speechplag.run.store.accounts import Account, Role
from speechplag.run.store.rows import digest

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_audio"
TRANSCRIPTS_SCORED = 2000
#: One response in this many is a recording. Those that are flagged head the queue, so raters get audio.
RECORDING_EVERY = 40
SEARCHES = ("my hometown", "the", "in my opinion", "restaurant", "learned outside school", "#1234")


def build_run(folder: Path, exam: Path, size: int) -> None:
    bank = folder / "bank.csv"
    with run.Store(folder, create=True) as store:
        sources = read_sources(exam / "sources.csv") + read_sources(SAMPLES / "sources.csv")
        add_sources(bank, sources)
        exam_rows = read_responses(exam / "responses.csv").responses
        # All the recited ones, so that there are clusters and a long queue.
        transcripts = sorted(exam_rows, key=lambda row: (not row.label, digest(row.id)))[:TRANSCRIPTS_SCORED]
        run.add(store, read_responses(SAMPLES / "responses.csv").responses + transcripts)
        run.Scorer(store).score(settings=run.RunSettings(sources=bank), export=False)
        multiply(store, size)
        mark_for_review(store)
        store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def multiply(store: run.Store, size: int) -> None:
    heard = store.column("SELECT number FROM responses WHERE audio IS NOT NULL")
    typed = store.column("SELECT number FROM responses WHERE audio IS NULL")
    chance = random.Random(0)
    copies = [
        (number, chance.choice(typed if number % RECORDING_EVERY else heard))
        for number in range(len(heard) + len(typed) + 1, size + 1)
    ]
    changed = {"number": "copy", "id": "id || copy", "person": "person || copy", "speaker": "speaker || copy"}
    with store.transaction() as db:
        db.execute("CREATE TEMP TABLE copies (copy INTEGER PRIMARY KEY, number INTEGER)")
        db.executemany("INSERT INTO copies VALUES (?, ?)", copies)
        for table in ("responses", "texts", "results"):
            names = store.column("SELECT name FROM pragma_table_info(?)", table)
            cells = ", ".join(changed.get(name, f'"{name}"') for name in names)
            db.execute(f"INSERT INTO {table} SELECT {cells} FROM copies CROSS JOIN {table} USING (number)")
        db.execute(
            """INSERT INTO members SELECT members.cluster, id || copy, bits, shared, common
               FROM copies JOIN responses USING (number) JOIN members ON response_id = id"""
        )
        db.execute("UPDATE clusters SET size = (SELECT count(*) FROM members WHERE cluster = id)")
        db.execute("UPDATE responses SET strength = strength + 1 WHERE audio != '' AND status = 'flagged'")
        # Each gets a path of its own, so that the server decodes it anew.
        for number, audio in db.execute("SELECT number, audio FROM responses WHERE audio != ''").fetchall():
            original = store.folder / Path(audio).name
            if not original.exists():
                shutil.copy(audio, original)
            os.link(original, store.folder / f"{number}.mp3")
        db.execute("UPDATE responses SET audio = number || '.mp3' WHERE audio != ''")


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


class Rater:
    """Opens a response, loads its sound, decides, and now and then looks through the queue."""

    def __init__(self, store: run.Store, origin: str, pause: float) -> None:
        self.name, self.pause = f"rater {secrets.token_hex(4)}", pause
        self.chance = random.Random(store.value("SELECT count(*) FROM accounts"))
        accounts.add(store, self.name, Role.RATER)
        session = accounts.open_session(store, Account(self.name, Role.RATER))
        cookies = {f"speechplag-{httpx.URL(origin).port}": session}
        self.client = httpx.Client(base_url=origin, cookies=cookies, timeout=60)
        self.forms = store.column("SELECT DISTINCT form FROM responses")
        self.clusters = store.column("SELECT id FROM clusters")
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.decided: list[tuple[str, int, str]] = []

    def timed(self, kind: str, path: str, form: dict[str, str] | None = None) -> httpx.Response:
        started = time.perf_counter()
        answer = self.client.post(path, data=form) if form else self.client.get(path)
        self.seconds[kind].append(time.perf_counter() - started)
        if answer.is_error:
            raise SystemExit(f"{path}: {answer.status_code}")
        return answer

    def work(self, until: float) -> None:
        time.sleep(self.chance.uniform(0, self.pause))
        path = self.timed("decision", "/next", _hidden(self.timed("queue", "/"))).headers["location"]
        while time.monotonic() < until and path.startswith("/responses/"):
            page = self.timed("response page", path)
            path = page.url.path
            if "audio.wav" in page.text:
                self.timed("waveform", f"{path}/waveform.svg")
                self.timed("audio", f"{path}/audio.wav")
            time.sleep(self.chance.uniform(0, 2 * self.pause))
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


def _hidden(page: httpx.Response) -> dict[str, str]:
    return dict(re.findall(r'type="hidden" name="(token|evidence)" value="(\w+)"', page.text))


def measure(folder: Path, rater_count: int, seconds: float, pause: float) -> bool:
    with run.Store(folder) as store:
        with serving(folder) as origin, ThreadPoolExecutor(rater_count) as pool:
            raters = [Rater(store, origin, pause) for _ in range(rater_count)]
            until = time.monotonic() + seconds
            list(pool.map(lambda rater: rater.work(until), raters))
        query = f"SELECT account, response, verdict FROM decisions WHERE account IN {run.store.LISTED}"
        stored = Counter(map(tuple, store.db.execute(query, (json.dumps([r.name for r in raters]),))))
        size = store.value("SELECT count(*) FROM responses")
    made = Counter(decision for rater in raters for decision in rater.decided)
    lost, extra = (made - stored).total(), (stored - made).total()
    doubled = made.total() - len({number for _, number, _ in made})
    print(
        f"\n{rater_count} raters, {size:,} responses, {seconds:g} s, a mean pause of {pause:g} s a response"
    )
    print(f"{made.total():,} decisions: {lost} lost, {extra} stored twice, {doubled} handed to two raters")
    times = defaultdict(list)
    for rater in raters:
        for kind, taken in rater.seconds.items():
            times[kind] += taken
    times["all pages"] = [t for kind in times if kind not in ("audio", "waveform") for t in times[kind]]
    print(f"{'ms':<14}{'requests':>9}{'median':>8}{'95%':>8}{'slowest':>8}")
    for kind, taken in sorted(times.items()):
        figures = "".join(f"{1000 * value:8.0f}" for value in np.percentile(taken, [50, 95, 100]))
        print(f"{kind:<14}{len(taken):9,}{figures}")
    return not (lost or extra or doubled)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--exam", type=Path, default=ROOT.parent / "shared/data/exam")
    add("--responses", type=int, default=200_000)
    add("--raters", type=int, default=15)
    add("--seconds", type=float, default=20, help="how long each measurement lasts")
    add("--pause", type=float, nargs="+", default=[2, 0], help="a rater's mean seconds on one response")
    add("--run", type=Path, help="keep the simulated run here, and use it again if it is there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.run or Path(scratch, "run")
        if not run.Store.exists(folder):
            build_run(folder, args.exam, args.responses)
        intact = [measure(folder, args.raters, args.seconds, pause) for pause in args.pause]
    return 0 if all(intact) else 1


if __name__ == "__main__":
    sys.exit(main())
