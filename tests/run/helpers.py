"""Simulated classes, and ways to drive the command line and read what it leaves."""

import csv
import random
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from speechplag.cli import main
from speechplag.io.cache import cache_folder
from speechplag.listening import file_hash

SAMPLES = Path(__file__).parents[2] / "sample_audio"
BANK = SAMPLES / "sources.csv"
TINY = ("--asr-model", "tiny.en")


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


SOURCES = {row["id"]: row["text"] for row in read_rows(BANK)}


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


def results(run):
    rows = read_rows(run / "results.csv")
    by_id = {row["id"]: row for row in rows}
    assert len(by_id) == len(rows)
    return by_id


def statuses(run):
    return {id: row["status"] for id, row in results(run).items()}


def with_status(run, status):
    return {id for id, found in statuses(run).items() if found == status}


@cache
def _vocabulary():
    import wordfreq

    return [word for word in wordfreq.top_n_list("en", 1500) if word.isalpha() and len(word) > 1]


def honest(seed, length=60):
    """Common English words in an order that no one else has."""
    words = _vocabulary()
    return " ".join(
        random.Random(str(seed)).choices(words, [1 / (8 + i) for i in range(len(words))], k=length)
    )


def row(id, text=None, **cells):
    return {"id": id, "speaker": f"p-{id}", "transcript": honest(id) if text is None else text} | cells


def honest_rows(count, prefix="h"):
    return [row(f"{prefix}{i:03}") for i in range(count)]


def run(*arguments):
    return main(list(map(str, arguments)))


def score(folder, rows, *options, table="responses.csv"):
    """Score rows as a table into `folder`/run, and return that run."""
    assert run("score", write_rows(folder / table, rows), "--out", folder / "run", *options) == 0
    return folder / "run"


def start(*arguments, **options):
    command = [sys.executable, "-m", "speechplag", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def cache_entries(*recordings):
    """Each cached transcript of these recordings, with what would change if it were made again."""
    hashes = map(file_hash, recordings)
    paths = [
        path for hash in hashes for path in cache_folder("transcripts").glob(f"{hash[:2]}/{hash}/*.json")
    ]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def files_holding(folder, *words):
    """NumPy keeps text as UTF-32."""
    needles = [word.encode(encoding) for word in words for encoding in ("utf-8", "utf-32-le")]
    contents = {path: path.read_bytes().lower() for path in folder.rglob("*") if path.is_file()}
    return [path.name for path, data in contents.items() if any(needle in data for needle in needles)]
