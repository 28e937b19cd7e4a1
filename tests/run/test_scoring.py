"""`speechplag score` on transcripts: what it writes, and what a second call does."""

import json
import sqlite3
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speechplag import Detector, Response
from speechplag.run import RunSettings, Scorer, Store, add
from tests.run.helpers import (
    BANK,
    SOURCES,
    honest,
    honest_rows,
    read_rows,
    results,
    row,
    run,
    score,
    statuses,
    with_status,
    write_rows,
)

RECITER = row("reciter", SOURCES["baking-bread"])
WITH_BANK = ("--sources", BANK)


def test_results_have_the_fixed_columns_and_the_strongest_first(tmp_path, capsys):
    pair = [row(id, honest("copied", 90)) for id in ("a", "b")]
    out = score(tmp_path, [row("short", "yes well"), *honest_rows(3), *pair, RECITER], *WITH_BANK)
    rows = read_rows(out / "results.csv")
    assert ",".join(rows[0]).startswith(
        "id,status,score,source,cluster,reason,transcript,review,duplicate_of,"
    )
    assert [r["status"] for r in rows] == ["flagged", "shared", "shared", *["clear"] * 3, "unscorable"]
    assert [r["review"] for r in rows] == list("1110000")
    assert [bool(r["cluster"]) for r in rows] == [False, True, True, False, False, False, False]
    assert rows[0]["source"] == "baking-bread" and "traditional bread" in rows[0]["passage"]
    assert rows[1]["passage"] in rows[1]["transcript"] and rows[1]["passage"]
    summary = capsys.readouterr().out
    assert "prevalence of" in summary and "speechplag serve" in summary


def test_the_command_line_gives_what_the_detector_gives(tmp_path):
    rows = [*honest_rows(30), RECITER]
    out = score(tmp_path, rows, *WITH_BANK, "--no-cohort")
    responses = [Response(r["id"], transcript=r["transcript"], speaker=r["speaker"]) for r in rows]
    features = {r["id"]: r for r in read_rows(out / "features.csv")}
    assert {f"bleu_{n}" for n in range(1, 12)} | {"lsa", "wn_lin", "speech_rate"} <= set(features["reciter"])
    for expected in Detector(BANK).check_many(responses):
        assert float(results(out)[expected.id]["score"]) == pytest.approx(expected.score, abs=1e-8)
        for name, value in expected.features.items():
            assert float(features[expected.id][name]) == pytest.approx(value)
    assert features["reciter"]["speech_rate"] == ""


def test_users_text_stays_text_and_their_columns_pass_through(tmp_path):
    rows = [row("007", "=" + honest(1), score="B2", Centre="Zürich"), row("@2", note="-1")]
    out = score(tmp_path, rows, *WITH_BANK, "--xlsx")
    found = results(out)
    assert found["007"]["transcript"] == "'=" + honest(1)
    assert (found["007"]["input_score"], found["007"]["Centre"], found["'@2"]["note"]) == (
        "B2",
        "Zürich",
        "'-1",
    )
    cells = [cell for line in openpyxl.load_workbook(out / "results.xlsx").active for cell in line]
    assert {"007", "=" + honest(1)} <= {cell.value for cell in cells}
    assert all(cell.data_type != "f" for cell in cells)


def test_a_second_call_scores_only_the_new_and_the_changed(tmp_path, capsys):
    rows = honest_rows(4)
    score(tmp_path, rows, *WITH_BANK)
    rows[0] |= {"transcript": SOURCES["studying-alone"]}
    rows[1] |= {"group": "high"}
    out = score(tmp_path, [*rows, row("new")], *WITH_BANK)
    assert "5 responses in the run; 2 scored now" in capsys.readouterr().out
    assert with_status(out, "flagged") == {"h000"} and results(out)["h001"]["group"] == "high"
    before = (out / "results.csv").read_bytes()
    assert run("score", "--out", out) == 0
    assert "0 scored now" in capsys.readouterr().out
    assert (out / "results.csv").read_bytes() == before


def test_a_run_remembers_its_bank_until_told_otherwise(tmp_path):
    score(tmp_path, [RECITER], *WITH_BANK)
    out = score(tmp_path, honest_rows(2), table="tuesday.csv")
    assert statuses(out) == {"reciter": "flagged", "h000": "clear", "h001": "clear"}
    assert run("score", "--out", out, "--sources", "none") == 0
    assert statuses(out)["reciter"] == "clear" and results(out)["reciter"]["score"] == ""


def test_the_background_is_frozen_until_a_rescore(tmp_path):
    def backgrounds():
        return {id: r["signature"].split("background:")[1].split("|")[0] for id, r in results(out).items()}

    out = score(tmp_path, [RECITER], *WITH_BANK)
    alone = results(out)["reciter"]
    score(tmp_path, honest_rows(40))
    first = backgrounds()
    assert first["reciter"] == "prior" != first["h000"] and results(out)["reciter"] == alone
    score(tmp_path, honest_rows(40, "later"))
    assert backgrounds()["later000"] == first["h000"]
    assert run("score", "--out", out, "--rescore") == 0
    assert len(set(backgrounds().values()) | set(first.values())) == 3


@pytest.mark.parametrize(("budget", "chosen"), [("1", 1), ("20%", 2), ("0.5", 5), ("500", 10)])
def test_a_budget_picks_the_strongest_and_changes_no_status(tmp_path, budget, chosen):
    rows = [*honest_rows(8), RECITER, row("second", SOURCES["studying-alone"]), row("short", "no")]
    out = score(tmp_path, rows, *WITH_BANK, "--review-budget", budget)
    assert [r["review"] for r in results(out).values()] == ["1"] * chosen + ["0"] * (11 - chosen)
    assert with_status(out, "flagged") == {"reciter", "second"}


def test_a_status_is_never_stored_without_its_mark_for_review(tmp_path):
    seen = set()
    with Store(score(tmp_path, honest_rows(2), *WITH_BANK)) as store:

        def look(*_):
            seen.update(map(tuple, store.execute("SELECT status, review FROM responses")))

        Scorer(store).score(write_rows(tmp_path / "more.csv", [RECITER]), progress=look)
    assert seen == {("clear", 0), ("pending", 0), ("flagged", 1)}


def test_a_stated_prevalence_moves_the_scores_and_is_named(tmp_path, capsys):
    usual = float(results(score(tmp_path, [row("a")], *WITH_BANK))["a"]["score"])
    rare = float(results(score(tmp_path, [row("a")], "--prevalence", "0.03%"))["a"]["score"])
    assert rare < usual / 2
    assert "prevalence of 0.03%" in capsys.readouterr().out


def test_someone_elses_response_does_not_silently_take_an_id(tmp_path, capsys):
    out = score(tmp_path, [RECITER], *WITH_BANK)
    other = write_rows(tmp_path / "other.csv", [row("new"), row("reciter", speaker="someone else")])
    assert run("score", other, "--out", out) == 2
    assert "--replace" in capsys.readouterr().err
    assert run("score", "--out", out) == 0 and statuses(out) == {"reciter": "flagged"}
    assert run("score", other, "--out", out, "--replace") == 0
    assert statuses(out) == {"reciter": "clear", "new": "clear"}


def test_an_unreadable_row_is_an_error_for_the_call_that_names_it(tmp_path, capsys):
    table = write_rows(tmp_path / "bad.csv", [RECITER, {"id": "lost", "audio": "lost.wav"}])
    assert run("score", table, *WITH_BANK, "--out", tmp_path / "run") == 1
    assert "lost.wav" in capsys.readouterr().out
    out = score(tmp_path, [row("fine")])
    assert statuses(out) == {"reciter": "flagged", "fine": "clear", "lost": "error"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sources", "absent.csv"], "absent.csv"),
        (["--sources", ""], "empty"),
        (["--sources", "responses.csv"], "text"),
        (["--items", "responses.csv"], "item"),
        (["--model", "absent.json"], "absent.json"),
        (["--model", "responses.csv"], "responses.csv"),
        (["--asr-model", "enormous"], "enormous"),
        (["--against", "."], "not a run"),
        (["--against", "run"], "this one"),
        (["--prevalence", "100%"], "prevalence"),
    ],
)
def test_a_call_that_cannot_start_says_why_and_changes_nothing(tmp_path, capsys, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    out = score(tmp_path, [RECITER], *WITH_BANK)
    write_rows(tmp_path / "responses.csv", [row("reciter"), row("new")])
    capsys.readouterr()
    assert run("score", "responses.csv", "--out", out, *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert run("score", "--out", out) == 0 and statuses(out) == {"reciter": "flagged"}


def test_a_first_call_that_cannot_start_leaves_no_folder(tmp_path):
    table = write_rows(tmp_path / "no_words.csv", [{"id": "a"}])
    assert run("score", table, "--out", tmp_path / "run") == 2
    assert run("score", "--out", tmp_path / "run") == 2
    assert not (tmp_path / "run").exists()


def test_a_run_inside_its_input_folder_is_not_read_as_input(tmp_path):
    (tmp_path / "a.txt").write_text(SOURCES["baking-bread"])
    for out in (tmp_path / "run", tmp_path / "run", tmp_path, tmp_path):
        assert run("score", tmp_path, *WITH_BANK, "--out", out) == 0
        assert statuses(out) == {"a": "flagged"}


def test_a_newer_or_damaged_store_is_refused(tmp_path, capsys):
    out = score(tmp_path, [RECITER])
    db = sqlite3.connect(out / "run.sqlite")
    db.execute("PRAGMA user_version = 999")
    db.close()
    assert run("score", "--out", out) == 2 and "newer speechplag" in capsys.readouterr().err
    (out / "run.sqlite").write_bytes(b"not a database" * 100)
    assert run("score", "--out", out) == 2 and "backup" in capsys.readouterr().err


def test_evidence_outlives_the_bank_and_a_move_of_the_run(tmp_path):
    bank = write_rows(tmp_path / "bank.csv", [{"id": "bread", "text": SOURCES["baking-bread"]}])
    moved = score(tmp_path, [RECITER], "--sources", bank).rename(tmp_path / "moved")
    bank.unlink()
    with Store(moved) as store:
        (passage,) = store.entry("reciter").result.passages
        text = store.sources_of("reciter")["bread"].text
    assert text[passage.source_start : passage.source_end] == passage.source_text


def test_transcripts_load_no_recognizer_and_help_loads_no_numpy(tmp_path):
    def loaded(*arguments):
        program = (
            "import atexit, sys; from speechplag.cli import main; "
            "atexit.register(lambda: print(*sys.modules)); main()"
        )
        done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
        assert done.returncode == 0
        return set(done.stdout.splitlines()[-1].split())

    table = write_rows(tmp_path / "t.csv", [RECITER])
    assert not loaded("score", table, *WITH_BANK, "--out", tmp_path / "r") & {"torch", "whisper", "openvino"}
    assert "numpy" not in loaded("--help")


TEXTS = [honest("x", 80), honest("y", 80), SOURCES["baking-bread"], "too short"]


@settings(max_examples=15)
@given(
    st.lists(
        st.dictionaries(st.sampled_from("abcd"), st.sampled_from(TEXTS), min_size=1), min_size=1, max_size=4
    )
)
def test_any_history_of_calls_ends_as_one_call_would(tmp_path_factory, calls):
    def outcome(batches):
        with Store(tmp_path_factory.mktemp("run"), create=True) as store:
            scorer = Scorer(store)
            for batch in batches:
                add(store, [Response(id, transcript=text) for id, text in batch.items()])
                scorer.score(settings=RunSettings(sources=BANK), export=False)
            query = "SELECT id, status, score, cluster != '', review FROM responses ORDER BY id"
            return list(map(tuple, store.db.execute(query)))

    assert outcome(calls) == outcome([{id: text for call in calls for id, text in call.items()}])


def test_a_new_run_does_not_write_over_the_users_own_results(tmp_path):
    table = write_rows(tmp_path / "results.csv", [RECITER])
    before = table.read_bytes()
    assert run("score", table, "--out", tmp_path) == 2 and table.read_bytes() == before


def test_a_file_given_again_through_its_parent_is_no_second_speaker(tmp_path):
    for name, seed in {"ann/answer": 1, "bo/answer": 2, "cy/answer": 2}.items():
        (path := tmp_path / "class" / f"{name}.txt").parent.mkdir(parents=True)
        path.write_text(honest(seed, 90))
    out = tmp_path / "run"
    assert (
        run("score", tmp_path / "class/ann", "--out", out)
        == run("score", tmp_path / "class", "--out", out)
        == 0
    )
    assert with_status(out, "shared") == {"bo/answer", "cy/answer"}
    assert results(out)["ann/answer"]["duplicate_of"] == "answer"


def test_text_that_sqlite_cannot_hold_is_still_scored(tmp_path):
    rows = [row("a\0b", SOURCES["baking-bread"] + " \ud83d"), row("c", "\0" + honest(1), note="\ud83d")]
    (table := tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert run("score", table, *WITH_BANK, "--out", tmp_path / "run") == 0
    assert list(statuses(tmp_path / "run").values()) == ["flagged", "clear"]


def test_another_days_input_with_the_same_ids_is_refused_but_a_new_edition_is_not(tmp_path, capsys):
    def day(seeds):
        return [{"id": str(i), "transcript": honest(seed)} for i, seed in enumerate(seeds)]

    out = score(tmp_path, day("abc"), table="monday.csv")
    assert run("score", write_rows(tmp_path / "tuesday.csv", day("def")), "--out", out) == 2
    assert "monday.csv" in capsys.readouterr().err
    score(tmp_path, day("abx"), table="monday_corrected.csv")
    assert {r["transcript"] for r in results(out).values()} == set(map(honest, "abx"))
