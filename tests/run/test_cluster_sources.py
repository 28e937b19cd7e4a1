"""A cluster's text as a source: how it is written, and what its erasure takes from the cache."""

import random

import pytest

from speechplag.features.bank import Bank
from speechplag.io.bank_editing import add_sources
from speechplag.io.banks import read_sources
from speechplag.io.cache import built_folders
from speechplag.records import Source
from speechplag.run import Store, add_cluster_to_bank, forget
from speechplag.run.cluster_sources import written_text
from speechplag.text import tokenize
from tests.run.helpers import results, row, score

WRITTEN = (
    "Mr. Okafor doesn't sell well-known clocks; he repairs them in Lisbon, and his 21 apprentices polish "
    'every tiny spring. "Patience," he tells them, "is the only oil that never dries!" Why would anyone '
    "hurry a pendulum when the harbour fog is rolling over the tiled roofs?"
)
BARE = " ".join(tokenize(WRITTEN).words)


def rebuilt(tmp_path, *transcripts):
    out = score(tmp_path, [row(f"s{n}", text) for n, text in enumerate(transcripts)])
    with Store(out) as store:
        id = results(out)["s0"]["cluster"]
        return written_text(store, id), store.cluster(id).text


def test_the_speakers_who_have_capitals_and_punctuation_give_them(tmp_path):
    assert rebuilt(tmp_path, BARE, f"so {BARE}", BARE.upper(), f"Hello. {WRITTEN} Bye.")[0] == WRITTEN


def test_none_is_made_up(tmp_path):
    assert rebuilt(tmp_path, BARE, f"so {BARE}")[0] == BARE


@pytest.mark.parametrize("seed", range(3))
def test_the_words_stay_those_that_were_rebuilt(tmp_path, seed):
    chance = random.Random(seed)
    said = [" ".join(w if chance.random() > 0.08 else "Thing," for w in WRITTEN.split()) for _ in range(4)]
    written, bare = rebuilt(tmp_path, *said)
    assert written != bare and tokenize(written).words == tokenize(bare).words


def test_an_erasure_drops_every_index_of_the_bank_that_held_their_words_and_no_other(tmp_path, own_cache):
    out = score(tmp_path, [row(name, f"{name} here. {WRITTEN}", speaker=name) for name in ("ann", "bo")])
    bank = tmp_path / "bank.csv"

    def cached(sources):
        indexed = Bank(sources)
        assert len(indexed.index.codes)
        return indexed.signature

    with Store(out) as store:
        add_cluster_to_bank(store, results(out)["ann"]["cluster"], bank)
    theirs = {cached(read_sources(bank))}
    add_sources(bank, [Source("later", "A source that was added to the same bank afterwards.")])
    theirs.add(cached(read_sources(bank)))
    other = cached([Source("x", "Quite another bank, which some other run is scored with.")])
    forget(out, "ann")
    left = {folder.name.partition("-")[0] for folder in built_folders("banks")}
    assert other in left and len(theirs) == 2 and left.isdisjoint(theirs)
