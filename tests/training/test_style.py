"""`scripted` in training and evaluation. The answers are model-written."""

import json
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from speechplag import Detector, Response, Status, evaluate, train
from speechplag.classifier import load_model
from speechplag.cli import main
from speechplag.errors import InputError, ModelError
from speechplag.records import Item, ItemKind

ANSWERS = Path(__file__).parents[2] / "scripts" / "data" / "scripted_answers"


def answers(name):
    lines = (ANSWERS / f"{name}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if len(line.split()) >= 60 and not line.startswith("#")]


@pytest.fixture(scope="module")
def formal_exam():
    """Its honest candidates describe scenes in written prose, and its scripts are stories."""
    pairs = zip(answers("written_scenes")[:30], answers("written_stories")[:30], strict=True)
    return [
        {"id": f"{label}-{number}", "transcript": text, "label": label}
        for number, pair in enumerate(pairs)
        for label, text in enumerate(pair)
    ]


@pytest.fixture(scope="module")
def fitted(exam, formal_exam):
    out = exam.folder / "style.json"
    assert main(["train", str(exam.table(formal_exam[:48])), "--scripted", "--out", str(out)]) == 0
    return out


def test_the_model_file_brings_the_fitted_style_along(fitted, formal_exam):
    def scores(model, label):
        detector = Detector(None, model)
        return [detector.check_text(row["transcript"]).scripted for row in formal_exam[48 + label :: 2]]

    assert min(scores(None, 0)) > 0.5
    assert sum(scores(fitted, 0)) / 6 < 0.5 < sum(scores(fitted, 1)) / 6
    assert Detector(None, fitted).signature != Detector(None).signature
    model = load_model(fitted)
    assert model.wording == load_model().wording
    assert model.at(prevalence=0.01).style == model.style
    assert (model.training.style_comparison.cases, model.training.style_comparison.honest) == (24, 24)


def test_a_damaged_style_is_named(fitted, tmp_path):
    fields = json.loads(fitted.read_text())
    fields["style"]["bias"] = "high"
    (tmp_path / "model.json").write_text(json.dumps(fields))
    with pytest.raises(ModelError, match=r"damaged: style\.bias"):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize(
    "unfit", [{"decision_reason": "template"}, {"decided_status": "shared"}, {"item": "speech"}]
)
def test_only_cases_that_are_about_style_count(exam, formal_exam, unfit):
    blank = dict.fromkeys(unfit, "")
    rows = [row | (unfit if row["label"] and n > 20 else blank) for n, row in enumerate(formal_exam)]
    with pytest.raises(InputError, match=r"needs scripted answers .* and there are 10$"):
        train(exam.table(rows), scripted=True, items={"speech": Item(kind=ItemKind.PREPARED)})


def test_training_with_nothing_to_fit_says_so(exam):
    with pytest.raises(InputError, match="needs a bank"):
        train(exam.table())


def test_evaluation_counts_by_group_what_scoring_calls_scripted(exam, tmp_path):
    texts = {"casual": answers("improvised")[:30], "<b>formal</b>": answers("written_opinions")[:10]}
    responses = [
        Response(f"{group}{number}", transcript=text, group=group, label=0)
        for group, own in texts.items()
        for number, text in enumerate(own)
    ]
    responses += [Response("recited", transcript=exam.rows[5]["transcript"], label=1)]
    responses += [Response("read", transcript=answers("written_stories")[0], label=1)]
    result = evaluate(responses, exam.sources, model="default", cohort=False, out=tmp_path).scripted
    scored = Detector(exam.sources).check_many(responses)
    for group, own in texts.items():
        called = sum(each.status == Status.SCRIPTED for each in scored if each.id.startswith(group))
        assert (result.groups[group].honest.count, result.groups[group].honest.total) == (called, len(own))
    assert result.groups["<b>formal</b>"].honest.rate > 0.5 > result.groups["casual"].honest.rate
    assert (result.plagiarized.count, result.plagiarized.total) == (1, 1)
    page = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser")
    assert "Labelled honest: <b>formal</b>" in page.select_one("#scripted ~ div").text
