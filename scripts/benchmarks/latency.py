"""Times one 45 s recording: through the command line from start to exit, and through a warm program.

    python -m scripts.benchmarks.latency --release ../speechplag-0.1

Models and indexes are cached, but each call gets a copy of the recording that the transcript cache has
not seen. Each figure is a median. It needs no evaluation data, and runs on Linux or macOS.
"""

import argparse
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import httpx

from scripts.benchmarks.timing import Cost, middle, report, speechplag, start_report
from speechplag import Detector, Status
from speechplag.io.cache import cache_folder, cache_root
from speechplag.listening import erase_transcripts, file_hash
from speechplag.listening.pool import stop_idle_workers

ROOT = Path(__file__).resolve().parents[2]
BANK = ROOT / "sample_audio" / "sources.csv"
#: A recited answer at a constant 32 kbit/s, so that this many of its bytes are 45 s.
ANSWER, ANSWER_BYTES = ROOT / "sample_audio" / "answer04.mp3", 45 * 4000
BATCH = 24


class Benchmark:
    def __init__(self, audio: Path | None, repeats: int, cleanup: ExitStack) -> None:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="speechplag-benchmark-")))
        self._cleanup = cleanup
        self._data = audio.read_bytes() if audio else ANSWER.read_bytes()[:ANSWER_BYTES]
        self._suffix, self._repeats, self._folder = (audio or ANSWER).suffix, repeats, folder

    def _new_path(self, suffix: str = "") -> Path:
        return self._folder / (secrets.token_hex(8) + suffix)

    def _unseen(self) -> Path:
        """Decoders pass over the extra bytes, but the transcript cache sees a new recording."""
        path = self._new_path(self._suffix)
        path.write_bytes(self._data + path.stem.encode())
        self._cleanup.callback(erase_transcripts, file_hash(path))
        return path

    def command(self, name: str, checkouts: dict[str, Path]) -> None:
        """The checkouts take turns, after one call each that fills their caches."""
        costs: dict[str, list[Cost]] = {title: [] for title in checkouts}
        for _ in range(1 + self._repeats):
            for title, checkout in checkouts.items():
                out = self._new_path(".csv" if name == "transcribe" else "")
                bank = ("--sources", BANK) if name == "score" else ()
                with _running(checkout):
                    costs[title].append(speechplag(name, self._unseen(), *bank, "--out", out))
        middles = [middle(each[1:]) for each in costs.values()]
        for title, cost in zip(checkouts, middles, strict=True):
            report(f"`{name}`, start to exit, {title}", cost)
        if len(middles) > 1:
            report("time against the release", middles[0].over(middles[1]), "0.5x or less")

    def warm(self) -> None:
        with _running(ROOT):
            detector = Detector(BANK)
            alone = self._typical(lambda path: _require_scored(detector.check(path).status))
            batch = [self._unseen() for _ in range(BATCH)]
            share = _seconds(partial(detector.check_many, batch)) / BATCH
            stop_idle_workers()
            with self._served() as client:
                posted = self._typical(partial(_post, client))
        report(f"its share of a batch of {BATCH}", f"{share:.3f} s")
        for title, seconds in (("a warm `Detector.check`", alone), ("a post to the API", posted)):
            report(title, f"{seconds:.3f} s, {seconds / share:.2f}x its share", "1.4x or less")

    def _typical(self, check: Callable[[Path], None]) -> float:
        check(self._unseen())
        return median(_seconds(partial(check, self._unseen())) for _ in range(2 * self._repeats))

    @contextmanager
    def _served(self) -> Iterator[httpx.Client]:
        run = self._new_path()
        speechplag("score", self._unseen(), "--sources", BANK, "--out", run)
        command = [sys.executable, "-m", "speechplag", "serve", str(run), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                links = (re.search(r"(\S+)/enter\?token=(\S+)", line) for line in server.stdout or ())
                link = next(filter(None, links), None) or sys.exit("The server did not start.")
                key = {"Authorization": f"Bearer {link[2]}"}
                with httpx.Client(base_url=link[1], headers=key, timeout=150, trust_env=False) as client:
                    yield client
            finally:
                server.kill()


@contextmanager
def _running(checkout: Path) -> Iterator[None]:
    """Commands in the block run this checkout. The release has a cache of its own."""
    cache = cache_root() if checkout == ROOT else cache_folder("benchmark", "latency-release")
    variables = {"PYTHONPATH": str(checkout), "SPEECHPLAG_CACHE": str(cache.absolute())}
    with chdir(checkout), patch.dict(os.environ, variables):
        yield
    if checkout != ROOT:
        shutil.rmtree(cache / "transcripts", ignore_errors=True)


def _post(client: httpx.Client, path: Path) -> None:
    # One speaker's attempts at one item, or the copies would all be found to share their wording.
    fields, audio = {"speaker": "one", "item": "one"}, {"audio": (path.name, path.read_bytes())}
    reply = client.post("/api/recordings", params={"wait": 120}, data=fields, files=audio)
    _require_scored(reply.raise_for_status().json()["status"])


def _require_scored(status: str) -> None:
    if status in (Status.ERROR, Status.UNSCORABLE, "pending"):
        sys.exit(f"The recording was not scored: its status is {status}.")


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--release", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--audio", type=Path, help="another recording than the sample answer")
    parser.add_argument("--repeats", type=int, default=3, help="of each command; twice as many warm calls")
    parts = ("score", "transcribe", "warm")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    if args.release and not (args.release / "speechplag").is_dir():
        parser.error(f"{args.release} is not a checkout of speechplag")
    if args.audio and not args.audio.is_file():
        parser.error(f"{args.audio} is not a file")
    checkouts = {"this checkout": ROOT} | ({"the release": args.release.resolve()} if args.release else {})
    start_report()
    with ExitStack() as cleanup:
        benchmark = Benchmark(args.audio, args.repeats, cleanup)
        for part in args.only:
            if part == "warm":
                benchmark.warm()
            else:
                benchmark.command(part, checkouts)


if __name__ == "__main__":
    main()
