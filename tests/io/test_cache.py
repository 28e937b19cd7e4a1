"""Whatever happens to a cache's files, what is loaded from it is what was built."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from scripts.crash.damage import KINDS, damage
from speechplag.asr import AsrSettings
from speechplag.cli import main
from speechplag.io.cache import CHECKSUMS, built_once, cache_folder, load_built, remove_bank_indexes
from speechplag.listening.encoding import heard_to_json
from speechplag.listening.transcripts import TranscriptCache
from speechplag.records import Heard, Word

DATA = Random(0).randbytes(5000)
HEARD = Heard((Word("zugzwang", 0.5, 1.25, 0.75),), 2.0, audio_hash="ab" * 32)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SPEECHPLAG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def build(folder):
    (folder / "data").write_bytes(DATA)


def load(folder):
    return (folder / "data").read_bytes()


def age(folder, days):
    for path in folder.rglob("*"):
        os.utime(path, (time.time() - days * 86_400,) * 2)


@pytest.mark.parametrize("name", ["data", CHECKSUMS])
@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_folder_is_built_again(kind, name):
    folder = built_once(cache_folder("banks") / "one", build)
    for seed in range(5):
        damage(folder / name, kind, Random(seed))
        assert load_built(folder, build, load) == DATA
    assert load_built(folder, lambda _: pytest.fail("a whole folder was built again"), load) == DATA


def test_removing_indexes_waits_for_a_build_and_then_removes_it_too():
    folder, begun = cache_folder("banks") / "one", threading.Event()

    def slowly(partial):
        begun.set()
        time.sleep(0.2)
        build(partial)

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load_built, folder, slowly, load)
        begun.wait()
        remove_bank_indexes()
        assert loading.result() == DATA and not folder.exists()


def test_a_folder_that_is_removed_between_its_check_and_its_loading_is_built_again():
    folder, removals = built_once(cache_folder("banks") / "one", build), [remove_bank_indexes]

    def unlucky(folder):
        while removals:
            removals.pop()()
        return load(folder)

    assert load_built(folder, build, unlucky) == DATA


@pytest.mark.parametrize("kind", KINDS)
def test_a_damaged_transcript_is_never_read_as_another(cache, kind):
    transcripts = TranscriptCache(AsrSettings())
    for seed in range(20):
        transcripts.put(HEARD)
        assert transcripts.get(HEARD.audio_hash) == HEARD
        damage(next(cache.rglob("*.json")), kind, Random(seed))
        assert transcripts.get(HEARD.audio_hash) in (None, HEARD)


def test_a_transcript_that_the_first_release_cached_is_used(cache):
    transcripts = TranscriptCache(AsrSettings())
    transcripts.put(HEARD)
    next(cache.rglob("*.json")).write_text(heard_to_json(HEARD))
    assert transcripts.get(HEARD.audio_hash) == HEARD


def test_any_command_removes_what_has_expired(cache, monkeypatch, capsys):
    transcripts = TranscriptCache(AsrSettings())
    transcripts.put(HEARD)
    used, unused = (built_once(cache_folder("banks") / name, build) for name in ("used", "unused"))
    age(cache, 29)
    assert main(["cache"]) == 0 and transcripts.get(HEARD.audio_hash) and unused.exists()
    age(cache, 31)
    assert transcripts.get(HEARD.audio_hash) is None
    monkeypatch.setenv("SPEECHPLAG_CACHE_DAYS", "40")
    assert main(["cache"]) == 0 and transcripts.get(HEARD.audio_hash)
    monkeypatch.setenv("SPEECHPLAG_CACHE_DAYS", "soon")
    assert main(["cache"]) == 2 and "SPEECHPLAG_CACHE_DAYS" in capsys.readouterr().err
    monkeypatch.delenv("SPEECHPLAG_CACHE_DAYS")
    built_once(used, build)
    assert main(["cache"]) == 0
    assert not list(cache.glob("transcripts/*/*")) and used.exists() and not unused.exists()


def test_clearing_removes_what_came_from_candidates_and_models_only_when_asked(cache):
    TranscriptCache(AsrSettings()).put(HEARD)
    index, model = (built_once(cache_folder(part) / "one", build) for part in ("banks", "recognizers"))
    assert main(["cache", "clear"]) == 0
    assert not list(cache.glob("transcripts/*/*")) and not index.exists() and model.exists()
    assert main(["cache", "clear", "--models"]) == 0 and not model.exists()


KERNEL = """
from pathlib import Path
from random import Random

import numba

from scripts.crash.damage import KINDS, damage
from speechplag.numba_cache import check_cached_kernels

def first_plus_one(pair):
    return pair[0] + 1

def was_cached(pair):
    kernel = numba.njit(cache=True)(first_plus_one)
    assert kernel(pair) == 2
    return bool(kernel.stats.cache_hits)

def cached(suffix):
    return next(Path(__file__).parent.rglob("*" + suffix))

check_cached_kernels()
assert not was_cached((1, 2))
for suffix in (".nbi", ".nbc"):
    for kind in KINDS:
        assert was_cached((1, 2))
        damage(cached(suffix), kind, Random(0))
        assert not was_cached((1, 2)) or suffix == ".nbi"
cached(".nbi").write_bytes(cached(".nbi").read_bytes().replace(b"UniTuple", b"OldTuple"))
assert not was_cached((1, 2)) and was_cached((1, 2))
"""


def test_a_damaged_kernel_or_one_that_names_a_removed_class_is_compiled_again(tmp_path, pytestconfig):
    (tmp_path / "kernel.py").write_text(KERNEL)
    environment = os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, tmp_path / "kernel.py"], env=environment, check=True)
