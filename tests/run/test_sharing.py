"""The kinds of sharing, and who counts as one person."""

import shutil

import pytest

from speechplag.run import Store
from speechplag.run.store.evidence import number_of
from speechplag.run.store.partners import MOST_PARTNERS, partners_of
from tests.run.helpers import (
    SOURCES,
    TINY,
    honest,
    honest_rows,
    results,
    row,
    run,
    score,
    statuses,
    with_status,
    write_rows,
)

CANNED = SOURCES["botanical-garden"]
PLAIN = "--no-scripted"


def partners(out, id):
    with Store(out) as store:
        return {id.rpartition("/")[2]: kind for id, kind in partners_of(store, number_of(store, id))}


def test_two_speakers_with_one_recording_are_shared_and_one_person_twice_is_not(tmp_path, clip):
    for name, answer in (("pair", 1), ("own", 3), ("unnamed", 5)):
        shutil.copy(clip(f"{name}.wav", answer, seconds=12), tmp_path / f"{name}2.wav")
    speakers = {"pair": "ann", "pair2": "bo", "own": "cy", "own2": "CY", "unnamed": "", "unnamed2": ""}
    rows = [{"id": id, "speaker": speaker, "audio": f"{id}.wav"} for id, speaker in speakers.items()]
    out = score(tmp_path, rows[:1], *TINY, PLAIN)
    score(tmp_path, rows)
    assert with_status(out, "shared") == {"pair", "pair2"}
    assert (partners(out, "pair"), partners(out, "pair2")) == ({"pair2": "recording"}, {"pair": "recording"})
    assert "same recording" in results(out)["pair"]["reason"] and results(out)["pair"]["partners"] == "pair2"

    (later := tmp_path / "later").mkdir()
    again = [
        {"id": "x", "speaker": "di", "audio": "../own.wav"},
        {"id": "y", "speaker": "Ann", "audio": "../pair.wav"},
    ]
    february = score(later, again[:1], *TINY, PLAIN, "--against", out)
    assert statuses(february) == {"x": "shared"} and partners(february, "x") == {"own": "recording"}
    score(later, again)
    assert statuses(february)["y"] == "clear"
    assert run("forget", out, "--speaker", "cy") == 0
    assert (statuses(february)["x"], results(february)["x"]["partners"]) == ("clear", "")

    score(tmp_path, [rows[1] | {"speaker": "ann"}], "--replace")
    assert not with_status(out, "shared")
    score(tmp_path, rows[:2], "--replace")
    assert with_status(out, "shared") == {"pair", "pair2"}
    assert run("forget", out, "--speaker", "bo") == 0
    assert not with_status(out, "shared") and not partners(out, "pair")


def test_one_answer_to_two_items_is_shared_and_a_retake_is_not(tmp_path):
    own, retaken = honest("own", 90), honest("retaken", 90)
    rows = [row("a1", own, speaker="ann", item="q1"), row("b1", retaken, speaker="bo", item="q1")]
    second = [row("a2", own, speaker="Ann", item="q2"), row("b2", retaken, speaker="bo", item="Q1")]
    out = score(tmp_path, [*rows, *second, *honest_rows(3)], PLAIN)
    assert with_status(out, "shared") == {"a1", "a2"} and partners(out, "a1") == {"a2": "own answer"}
    assert results(out)["a1"]["reason"] == "has the same wording as the speaker's own answer to another item"
    score(tmp_path, [row("c", own, item="q2")])
    assert partners(out, "a1") == {"a2": "own answer", "c": "wording"}
    assert "1 other speaker; has the same wording" in results(out)["a1"]["reason"]
    assert results(out)["c"]["reason"] == "shares wording with 1 other speaker"

    for month in ("january", "february"):
        (tmp_path / month).mkdir()
    past = score(tmp_path / "january", rows, PLAIN)
    later = score(tmp_path / "february", second, PLAIN, "--against", past)
    assert statuses(later) == {"a2": "shared", "b2": "clear"} and partners(later, "a2") == {
        "a1": "own answer"
    }


def test_in_a_crowd_each_has_a_few_partners(tmp_path):
    out = score(tmp_path, [row(f"r{i}", CANNED) for i in range(MOST_PARTNERS + 5)])
    for id, r in results(out).items():
        assert r["reason"] == f"shares wording with {MOST_PARTNERS + 4} other speakers"
        assert 0 < len(partners(out, id)) < 5 and id not in partners(out, id)


def test_without_the_cohort_a_correction_still_frees_the_former_partner(tmp_path):
    rows = [row(id, CANNED) for id in "ab"] + [row(id, SOURCES["baking-bread"]) for id in "cd"]
    out = score(tmp_path, rows, PLAIN)
    score(tmp_path, [row("b")], "--no-cohort")
    assert with_status(out, "shared") == {"c", "d"}
    assert [results(out)["a"][name] for name in ("cluster", "partners", "matched_text")] == ["", "", ""]
    assert run("score", "--out", out, "--no-cohort", "--rescore") == 0
    assert with_status(out, "shared") == {"c", "d"}
    score(tmp_path, rows)
    assert with_status(out, "shared") == set("abcd")


@pytest.mark.parametrize("names", [("2000", "2000.0"), ("c1", "C1")])
def test_one_person_in_two_tables_is_neither_matched_with_themself_nor_half_erased(tmp_path, names):
    tables = [
        write_rows(tmp_path / f"{i}.csv", [row(f"r{i}", CANNED, speaker=n)]) for i, n in enumerate(names)
    ]
    out = score(tmp_path, honest_rows(2), PLAIN)
    assert run("score", *tables, "--out", out) == 0 and set(statuses(out).values()) == {"clear"}
    assert run("forget", out, "--speaker", names[1]) == 0
    assert run("score", *tables, "--out", out) == 0 and set(results(out)) == {"h000", "h001"}


@pytest.mark.parametrize(
    ("items", "said"),
    [
        (["Q1", "q2"], None),
        (["Q1", "task 9"], "These items match nothing in --items"),
        (["task 9", ""], "No response's item matches anything in --items"),
        (["", ""], "No response names an item"),
    ],
)
def test_the_summary_says_when_items_match_nothing(tmp_path, capsys, items, said):
    table = write_rows(
        tmp_path / "items.csv", [{"item": name, "text": honest(name, 9)} for name in ("q1", "q2")]
    )
    score(tmp_path, [row(f"r{i}", item=item) for i, item in enumerate(items)], "--items", table)
    out = capsys.readouterr().out
    assert said in out if said else "--items" not in out
    assert ("  task 9" in out) == ("task 9" in items)


def test_a_background_of_a_few_speakers_is_fitted_again_with_the_next_batch(tmp_path, capsys):
    def backgrounds(out):
        return {r["signature"].split("background:")[1].split("|")[0] for r in results(out).values()}

    first, second = [*honest_rows(8), row("a", CANNED), row("b", CANNED)], honest_rows(25, "second")
    out = score(tmp_path, first)
    [thin] = backgrounds(out)
    score(tmp_path, second)
    assert "more answers to learn from: 10 responses" in capsys.readouterr().out
    (tmp_path / "whole").mkdir()
    assert results(out) == results(score(tmp_path / "whole", first + second))
    [lasting] = backgrounds(out)
    score(tmp_path, honest_rows(5, "third"))
    assert backgrounds(out) == {lasting} and len({"prior", thin, lasting}) == 3
