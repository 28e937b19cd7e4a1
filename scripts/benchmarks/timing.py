"""Times a whole `speechplag` process, or a request to its server. Needs Linux or macOS."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from speechplag.asr.settings import usable_cores

# A child starts with its parent's peak memory, so a small process in between does the measuring.
METER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e9)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU, {self.gigabytes:.2f} GB)"

    def over(self, other: Cost) -> str:
        """On a busy machine only the second ratio means anything."""
        return f"{self.seconds / other.seconds:.2f}x ({self.cpu_seconds / other.cpu_seconds:.2f}x the CPU)"


def speechplag(*arguments: object) -> Cost:
    command = [sys.executable, "-c", METER, sys.executable, "-m", "speechplag", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def middle(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.seconds)
    return ordered[len(ordered) // 2]


@contextmanager
def serving(run: Path) -> Iterator[Callable[..., tuple[float, Any]]]:
    """Serves a run on loopback. The function asks its API, and returns the seconds and the answer."""
    command = [sys.executable, "-m", "speechplag", "serve", str(run), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line.strip() for line in server.stdout or () if "/enter?token=" in line)
            origin, token = link.split("/enter?token=")
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            opener = build_opener(ProxyHandler({}))

            def ask(path: str, **body: str) -> tuple[float, Any]:
                request = Request(
                    f"{origin}/api/{path}", json.dumps(body).encode() if body else None, headers
                )
                began = time.perf_counter()
                with opener.open(request) as answer:
                    content = answer.read()
                return time.perf_counter() - began, json.loads(content)

            yield ask
        finally:
            server.terminate()


def report(measure: str, value: object, target: str = "") -> None:
    print(f"| {measure} | {value} | {target} |", flush=True)


def start_report() -> None:
    print(f"{usable_cores()} cores, load {os.getloadavg()[0]:.1f} at the start\n")
    print("| Measure | Result | Target |\n|---|---|---|")
