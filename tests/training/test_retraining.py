"""Training on the decisions that a run exports."""

from pathlib import Path

import numpy as np
import pytest

from speechplag import Detector, Response, Status, evaluate, train
from speechplag.classifier import load_model
from speechplag.cli import main
from speechplag.io.banks import read_sources
from speechplag.training.comparison import compare

CASE = Path(__file__).parents[3] / "shared" / "cases" / "retraining"


def flags(model, exam, rows):
    results = Detector(exam.sources, model).check_many(
        [Response(row["id"], transcript=row["transcript"]) for row in rows], refine=False
    )
    return [result.status == Status.FLAGGED for result in results]


@pytest.fixture(scope="module")
def queue(exam):
    """Raters confirm whole recitations and 20 cases with no source, and overturn 30 words of a source."""
    texts = [source.text.split() for source in read_sources(exam.sources)]
    own = [row["transcript"].split() for row in exam.rows[2:] if not row["label"]]
    rows = []
    for number in range(60):
        source, words = texts[number % 8], own[number]
        said = [source + words[:10], words[:40] + source[25:55], words][number % 3]
        details = {"label": int(number % 3 != 1), "decided": "final", "speaker": f"p{number}", "form": "JAN"}
        rows.append({"id": f"q{number}", "transcript": " ".join(said)} | details)
    return rows


@pytest.mark.parametrize("classifier", ["boosted", "tree"])
def test_decisions_take_back_the_flags_that_raters_overturn_and_raise_no_score(exam, queue, classifier):
    model = train(exam.table(queue[:45]), exam.sources, classifier=classifier, alone=True)
    shipped = load_model("tree" if classifier == "tree" else None)
    assert flags(shipped, exam, queue[45:]) == [True, True, False] * 5
    assert (model.prevalence, model.threshold) == pytest.approx((shipped.prevalence, shipped.threshold))
    assert model.training.trees == "corrected" and 12 <= model.training.unmatched <= 15
    random = np.random.default_rng(0)
    table = random.lognormal(2, 2, (5000, len(model.features)))
    assert np.all(model.score_table(table) <= shipped.score_table(table) + 1e-12)
    after = flags(model, exam, queue[45:])
    assert all(after[::3]) and not any(after[2::3])
    # A lone tree's scores all fall alike, which may leave a strong partial match above the threshold.
    assert sum(after[1::3]) <= (2 if classifier == "tree" else 0)
    assert model.training.recommended
    assert (len(model.wording.trees) == 1) == (classifier == "tree")


def test_decisions_that_agree_with_the_shipped_model_change_nothing(exam, queue, tmp_path, capsys):
    honest = [row | {"decided": "raters"} for row in exam.rows[2:14] if not row["label"]]
    rows = [row for row in queue if row["label"]] + [{name: row[name] for name in queue[0]} for row in honest]
    out = tmp_path / "model.json"
    assert main(["train", str(exam.table(rows)), "--sources", str(exam.sources), "--out", str(out)]) == 0
    printed = capsys.readouterr().out
    assert "Keep using the shipped one" in printed and "Use it with" not in printed
    assert flags(out, exam, exam.rows) == flags(None, exam, exam.rows)


def test_a_flag_that_was_cleared_for_another_voice_is_no_lesson_about_wording(exam, queue):
    others = [row | {"label": 0, "Decision Reason": "Another voice"} for row in queue[:30:3]]
    rest = [row | {"Decision Reason": ""} for row in queue[30:]]
    comparison = train(exam.table(others + rest), exam.sources, alone=True).training.comparison
    assert (comparison.cases, comparison.honest) == (20, 10)


def test_decisions_on_a_whole_sitting_grow_new_trees_at_the_usual_prevalence(exam):
    rows = [row | {"decided_status": "flagged" if row["label"] else "clear"} for row in exam.rows]
    model = train(exam.table(rows), exam.sources, classifier="tree", alone=True)
    assert (model.training.trees, model.prevalence) == ("new", load_model().prevalence)


def test_cases_with_no_source_give_no_score_to_a_response_with_no_passage(exam):
    rows = [row | {"label": row["label"] or number % 3 > 0} for number, row in enumerate(exam.rows)][2:]
    model = train(exam.table(rows), exam.sources, classifier="tree", alone=True)
    assert model.training.unmatched > 90
    result = Detector(exam.sources, model).check_text(exam.rows[4]["transcript"])
    assert not result.passages and result.score < 0.1


def test_evaluating_decisions_sets_the_shipped_model_beside_the_corrected_one(exam, queue, tmp_path):
    result = evaluate(exam.table(queue), exam.sources, hold_out="speaker", folds=2, alone=True, out=tmp_path)
    assert (result.shipped.counts.false_flags, result.counts.false_flags) == (20, 0)
    assert result.counts.caught == result.shipped.counts.caught == 20
    assert not result.forecasts and "not the rates of a whole sitting" in (
        tmp_path / "report.html"
    ).read_text("utf-8")


@pytest.mark.parametrize(
    ("mended", "spoilt", "outcome"), [(2, 0, "level"), (10, 0, "better"), (1, 2, "worse")]
)
def test_a_gain_that_may_be_chance_is_no_win(mended, spoilt, outcome):
    responses = [Response(str(number), label=int(number < 30)) for number in range(100)]
    new, shipped = np.arange(100) < 30, np.arange(100) < 30 + mended
    new[100 - spoilt :] = True
    assert compare(responses, new, shipped).outcome == outcome


@pytest.mark.skipif(not CASE.is_dir(), reason="needs ../shared/cases")
def test_a_real_export_flags_no_one_new():
    bank, items = CASE / "bank.csv", CASE / "items.csv"
    model = train(CASE / "labels.csv", bank, items=items, hold_out="speaker")
    before, after = (Detector(bank, each, items).check_many([CASE / "r.csv"]) for each in (None, model))
    assert [result.status for result in after] == [result.status for result in before]
    assert not model.training.recommended
