"""Writes run.zip: a run as the first release left it, made from the sample texts and audio.

It must import that release, and refuses any other:

    git worktree add ../release 34fdf5e
    PYTHONPATH=../release python tests/run/version1/make.py
"""

import random
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from speechplag.inputs.bank_editing import add_source
from speechplag.inputs.banks import read_sources
from speechplag.review.evidence import evidence_of, number_of

from speechplag import Response, run
from speechplag.asr import AsrSettings
from speechplag.review import accounts, decisions

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parents[2] / "sample_audio"
SOURCES = {source.id: source for source in read_sources(SAMPLES / "sources.csv")}
GARDEN = SOURCES.pop("botanical-garden").text
BREAD = SOURCES.pop("baking-bread")
PASSWORD = "a password for tests"


def responses(scratch):
    words = " ".join([GARDEN, BREAD.text, *(source.text for source in SOURCES.values())]).split()
    # Enough speakers for a background, each with the samples' words in an order of their own.
    for i in range(24):
        yield Response(f"h{i:02}", transcript=" ".join(random.Random(i).sample(words, 50)), speaker=f"H{i}")
    marked = GARDEN.replace("covers about", "covers zugzwang marzipan about")
    yield Response("garden-1", transcript=marked, speaker="Quillon", extra={"centre": "north"})
    yield Response("garden-2", transcript=GARDEN, speaker="P2")
    yield Response("garden-3", transcript=GARDEN, speaker="P3")
    yield Response("bread", transcript=BREAD.text, speaker="2000.0")
    # One person, whom this release takes for two.
    retaken = min(SOURCES.items())[1].text
    yield Response("take-1", transcript=retaken, speaker="Twice")
    yield Response("take-2", transcript=retaken, speaker="twice")
    yield Response("gone", transcript=" ".join(words[::-9]), speaker="McGone")
    yield Response("gone-too", transcript=" ".join(words[::-8]), speaker="C1")
    (clip := scratch / "clip.mp3").write_bytes((SAMPLES / "answer01.mp3").read_bytes()[:48_000])
    yield Response("spoken", audio=clip, speaker="S1")


def decide(store, name, role, id, verdict):
    accounts.add(store, name, role, PASSWORD)
    evidence = evidence_of(store, number_of(store, id))
    decisions.decide(store, accounts.Account(name, role, True), evidence, verdict, f"a note by {name}")


def write(folder):
    with run.Store(folder, create=True) as store:
        assert store.value("PRAGMA user_version") == 1, "this is not the first release"
        add_source(folder / "bank", BREAD)
        run.add(store, responses(folder.parent), keep_audio=True)
        run.Scorer(store).score(settings=run.RunSettings(folder / "bank", asr=AsrSettings("tiny.en")))
        run.add_cluster_to_bank(store, store.entry("garden-1").cluster, id="garden")
        run.Scorer(store).score()
        decide(store, "rater", accounts.Role.RATER, "bread", decisions.Verdict.PLAGIARIZED)
        decide(store, "supervisor", accounts.Role.SUPERVISOR, "garden-2", decisions.Verdict.NOT_PLAGIARIZED)
    for speaker in ("McGone", "C1"):
        run.forget(folder, speaker)
    # An erasure drops the background, and the next scoring fits it again.
    with run.Store(folder) as store:
        run.add(store, [Response("late", transcript=" ".join(BREAD.text.split()[::-1]), speaker="L1")])
        run.Scorer(store).score()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        write(Path(scratch) / "run")
        shutil.make_archive(HERE / "run", "zip", Path(scratch) / "run")
