"""An erasure reaches all that the app adds to a run, and every run that has something from this one."""

import os
import sys
import zipfile
from dataclasses import replace

import pytest

from speechplag import Response
from speechplag.io.banks import read_sources
from speechplag.review.uploads import new_folder
from speechplag.run import Scorer, Store, add, add_cluster_to_bank, classes, export, forget, tasks
from speechplag.run.store import jobs, stages
from speechplag.run.store.candidate_decisions import decide_about, decisions_about
from speechplag.run.store.decisions import Verdict
from tests.run.helpers import files_holding, honest_rows, read_rows, results, row, run, score, statuses
from tests.run.test_forgetting import CANNED, HERS, TRACES, decide

ALLOWED = "covers zugzwang marzipan about"


def sitting(folder, rows, *options):
    folder.mkdir()
    return score(folder, rows, "--no-scripted", *options)


def score_class(folder, *rows):
    with Store(folder) as store:
        classes.use_shared_files(store)
        store.settings = replace(store.settings, scripted=False)
        add(store, [Response(**cells) for cells in rows])
        Scorer(store).score()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the data folder as Linux does")
@pytest.mark.parametrize("partners", [["a"], ["a", "b"]])
def test_classes_that_share_a_bank_and_prompts_are_all_reached(tmp_path, monkeypatch, partners):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    older, hers, newer = map(classes.create, ("older", "hers", "newer"))
    score_class(hers, HERS, *(row(id, CANNED) for id in partners))
    with Store(hers) as store:
        add_cluster_to_bank(store, store.entry("a").cluster)
        tasks.allow(store, "*", ALLOWED)
    for folder in (older, newer):
        score_class(folder, row("copier", CANNED), row("other"))
        assert statuses(folder)["copier"] == "flagged" and files_holding(folder, *TRACES)
    with Store(older) as store:
        decide(store, "other", "sat behind Quillon")
    newer = newer.rename(newer.with_name("renamed"))

    done = forget(hers, "quillon")
    assert not (files_holding(tmp_path, *TRACES) or done.not_reached or done.unfinished)
    for folder in (older, newer):
        assert statuses(folder)["copier"] == ("flagged" if len(partners) > 1 else "clear")
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077 and path.stat().st_size] == []


@pytest.mark.skipif(sys.platform != "linux", reason="moves the data folder as Linux does")
def test_another_class_keeps_the_source_of_its_own_student_of_that_name(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    hers, other = map(classes.create, ("hers", "other"))
    score_class(hers, row("1", speaker="quillon"), row("2"))
    score_class(other, HERS, row("a", CANNED))
    with Store(other) as store:
        source = add_cluster_to_bank(store, store.entry("a").cluster, text=f"{CANNED} Corrected.")
    assert any(str(other) in copy for copy in forget(hers, "quillon").not_reached)
    assert read_sources(classes.classes_folder().parent / "bank") == [source]


def test_allowed_text_is_followed_from_sitting_to_sitting(tmp_path):
    first = sitting(tmp_path / "first", [HERS, row("a")])
    with Store(first) as store:
        tasks.allow(store, "*", ALLOWED)
    second = sitting(tmp_path / "second", [row("b")], "--against", first)
    third = sitting(tmp_path / "third", [row("c")], "--against", second)
    assert files_holding(third, *TRACES)
    assert forget(first, "quillon").not_reached == (f"their rows or files in {first.parent}/responses.csv",)
    assert not [name for folder in (first, second, third) for name in files_holding(folder, *TRACES)]


def test_a_source_that_a_later_run_banked_leaves_the_bank_that_both_use(tmp_path):
    past, bank = sitting(tmp_path / "january", [HERS, row("other")]), tmp_path / "bank.csv"
    out = sitting(tmp_path / "february", [row("a", CANNED), row("b", CANNED), row("c")], "--against", past)
    assert run("sources", "add", bank, "--run", out, "--cluster", results(out)["a"]["cluster"]) == 0
    score(past.parent, [row("late", CANNED)], "--sources", bank, table="late.csv")
    assert len(forget(past, "quillon").not_reached) == 1
    assert not files_holding(past, *TRACES) + files_holding(out, *TRACES)
    assert statuses(past)["late"] == "flagged" and read_sources(bank)[0].speakers == ("p-a", "p-b")


def test_a_run_that_only_shares_the_bank_can_be_told_to_forget_her(tmp_path):
    past, bank = sitting(tmp_path / "one", [HERS, row("a", CANNED), row("b", CANNED)]), tmp_path / "bank.csv"
    assert run("sources", "add", bank, "--run", past, "--cluster", results(past)["a"]["cluster"]) == 0
    out = sitting(tmp_path / "two", [row("copier", CANNED)], "--sources", bank)
    forget(past, "quillon")
    assert files_holding(out, "quillon") and not forget(out, "quillon").not_reached
    assert not files_holding(out, "quillon") and statuses(out) == {"copier": "flagged"}


def test_a_renamed_run_still_reaches_the_later_one_and_its_notes(tmp_path):
    past = sitting(tmp_path / "january", [HERS, row("other")])
    out = sitting(tmp_path / "february", [row("copier", CANNED), row("b")], "--against", past)
    with Store(out) as store:
        decide(store, "copier", "but without the zugzwang")
    forget(past.rename(tmp_path / "archive"), "quillon")
    assert not files_holding(out, *TRACES)


def test_a_cluster_that_awaits_comparing_keeps_its_name_and_its_source(tmp_path):
    out = score(tmp_path, [HERS, row("a", CANNED), row("b", CANNED), *honest_rows(2)])
    with Store(out) as store:
        source = add_cluster_to_bank(store, cluster := store.entry("a").cluster)
        stages.compare_all_again(store)
    forget(out, "quillon")
    assert [each.id for each in read_sources(out / "bank")] == [source.id]
    assert run("score", "--out", out) == 0 and results(out)["a"]["cluster"] == cluster


def test_an_erasure_that_was_stopped_before_comparing_leaves_no_one_pending(tmp_path, monkeypatch):
    out = score(tmp_path, [HERS, row("a", CANNED), row("b", CANNED), *honest_rows(5)], "--no-scripted")
    with Store(out) as store:
        add_cluster_to_bank(store, store.entry("a").cluster)
    assert run("score", "--out", out) == 0

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("speechplag.run.steps.cluster.StoredCohort.compare", interrupt)
        assert run("forget", out, "--speaker", "quillon") == 130
    assert run("forget", out, "--speaker", "quillon") == 0
    assert set(statuses(out).values()) == {"flagged", "clear"}


@pytest.mark.parametrize(("erased", "decision"), [("11", ""), ("21", "plagiarized")])
def test_a_namesake_is_not_left_with_the_finding_about_the_other(tmp_path, erased, decision):
    for number, text in ((11, CANNED), (21, row("honest")["transcript"])):
        with zipfile.ZipFile(tmp_path / f"{number}.zip", "w") as archive:
            archive.writestr(f"Ana Ruiz_{number}_assignsubmission_file/a.txt", text)
            archive.writestr(f"Bo {number}_{number + 1}_assignsubmission_file/a.txt", CANNED)
    out = tmp_path / "run"
    assert run("score", *tmp_path.glob("*.zip"), "--out", out) == 0
    with Store(out) as store:
        decide_about(store, "ana ruiz", "owner", Verdict.PLAGIARIZED, note="she says zugzwang")
        export(store)
    forget(out, "Ana Ruiz", student_ids=[erased])
    [ana] = [cells for cells in read_rows(out / "candidates.csv") if cells["speaker"] == "Ana Ruiz"]
    assert ana["decision"] == decision and not files_holding(out, "zugzwang")
    with Store(out) as store:
        assert len(decisions_about(store, "ana ruiz")) == bool(decision)


@pytest.mark.parametrize("name", ["quillon", "corrected"])
def test_a_decision_under_a_former_name_goes_with_either_name(tmp_path, name):
    out = score(tmp_path, [row("1", speaker="quillon"), row("2")])
    with Store(out) as store:
        decide_about(store, "quillon", "owner", Verdict.UNSURE, note="zugzwang")
    score(tmp_path, [row("1", speaker="corrected"), row("2")])
    forget(out, name)
    assert not files_holding(out, *TRACES)


def test_an_upload_that_a_killed_server_left_goes_and_one_that_waits_is_listed(tmp_path):
    out = score(tmp_path, [HERS, row("other")])
    with Store(out) as store:
        left, waiting = new_folder(store), new_folder(store)
        jobs.add(store, "owner", jobs.JobKind.UPLOAD, folder=waiting.name)
    for folder in (left, waiting):
        (folder / "answer.txt").write_text("zugzwang")
        for path in (folder, folder / "answer.txt"):
            os.utime(path, (0, 0))
    assert any("uploads" in copy for copy in forget(out, "quillon").not_reached)
    assert not left.exists() and (waiting / "answer.txt").exists()
