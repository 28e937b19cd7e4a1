"""The short cuts that a large cohort takes give what the long way gives. Here they start at small sizes."""

import random
from dataclasses import replace

import numpy as np

from speechplag.alignment import index
from speechplag.alignment.config import SEARCH
from speechplag.alignment.index import InvertedIndex
from speechplag.alignment.matching import shortlists
from speechplag.cohort import cohort
from speechplag.lm.utterance import Utterance
from speechplag.run import Store
from speechplag.run.store import changes, clusters, cohort_index
from speechplag.text.encoding import Packed
from tests.run.helpers import (
    SOURCES,
    files_holding,
    honest,
    honest_rows,
    results,
    row,
    run,
    score,
    with_status,
)

CANNED = SOURCES["botanical-garden"]


def recited(id, text=CANNED):
    generator = random.Random(id)
    return row(id, " ".join(word for word in text.split() if generator.random() > 0.15))


def test_an_extended_index_finds_what_a_whole_one_finds():
    # More than `max_postings` of them say one thing, and some are longer than a window.
    texts = [recited(str(i))["transcript"] if i % 2 else honest(i, 3 * i) for i in range(260)]
    utterances = list(map(Utterance.of, texts))
    everything = Packed.of(each.codes for each in utterances)
    expected = shortlists(InvertedIndex.of(everything), utterances, 5)
    for count in (0, 1, 100, 230, 260):
        first = InvertedIndex.of(Packed.of(each.codes for each in utterances[:count]))
        assert np.array_equal(shortlists(first.extended(everything), utterances, 5), expected)


def test_an_index_keeps_a_phrases_first_postings_and_their_full_count():
    most, sizes = SEARCH.max_postings, {0: 200, 1: 1, 2: SEARCH.max_postings, 3: SEARCH.max_postings + 1}
    lists = {key << 32: list(range(size)) for key, size in sizes.items()}
    postings = np.array([key | w for key, windows in lists.items() for w in windows], np.uint64).repeat(2)
    kept = postings[: index._thin_out(postings, most)].tolist()
    assert kept == [
        key | w for key, all in lists.items() for w in (all if len(all) <= most else [*all[:most], len(all)])
    ]


def test_a_stored_index_changes_no_result_and_keeps_no_one_who_is_erased(tmp_path, monkeypatch):
    bread = SOURCES["baking-bread"]
    batches = [
        [*honest_rows(24), recited("a"), recited("b", bread), row("x", speaker="Quuxworth")],
        [recited("c"), row("later")],
        [recited("d", bread), row("later", honest("corrected"))],
        [row("a", honest("no longer recited"))],
        [recited("e")],
    ]
    found = {}
    for most_later in (2000, 10):
        monkeypatch.setattr(cohort, "_MOST_LATER", most_later)
        (folder := tmp_path / str(most_later)).mkdir()
        found[most_later] = [results(score(folder, rows)) for rows in batches]
    assert found[10] == found[2000] and with_status(folder / "run", "shared") == set("bcde")
    with Store(folder / "run") as store:
        assert b"quuxworth" in cohort_index.load(store)["document"].tobytes()
        assert run("forget", store.folder, "--speaker", "Quuxworth") == 0
        assert b"h000" in cohort_index.load(store)["document"].tobytes()
    assert not files_holding(folder / "run", "quuxworth")


def test_newcomers_join_a_crowd_as_if_it_were_grown_again_and_change_no_one_else(tmp_path, monkeypatch):
    crowd = [*honest_rows(25), *(recited(f"r{i}") for i in range(clusters.MOST_COUNTED + 5))]
    part = row("part", f"{honest('own', 30)} {' '.join(CANNED.split()[10:60])}")
    newcomers = [recited("new"), row("exact", CANNED), part, row("unrelated")]
    found = {}
    for size in (1000, 50):
        monkeypatch.setattr(cohort, "CLUSTERING", replace(cohort.CLUSTERING, settled_size=size))
        (folder := tmp_path / str(size)).mkdir()
        with Store(out := score(folder, crowd)) as store:
            cursor = changes.latest(store)
            score(folder, newcomers)
            changed = changes.since(store, cursor)
            found[size] = {id: (r["status"], r["cluster"], r["reason"]) for id, r in results(out).items()}
    assert found[50] == found[1000] and len(changed) == len(newcomers)
    assert all(results(out)[id]["matched_text"] and results(out)[id]["partners"] for id in ("new", "part"))
    assert run("forget", out, "--speaker", "p-r0") == 0
    assert len(with_status(out, "shared")) == clusters.MOST_COUNTED + 7
