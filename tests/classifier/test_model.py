import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechplag.classifier import Model, OperatingPoint, load_model
from speechplag.classifier.metrics import Confusion
from speechplag.errors import InputError, ModelError
from speechplag.evaluation.tree_diagram import draw
from speechplag.records import Measurement, Response
from speechplag.training.fitting import roc_of
from speechplag.training.measuring import MEANINGS, View
from speechplag.training.recipe import Recipe

FEATURES = ("passage_bits", "bleu_1", "bleu_2", "speech_rate")
WORDING = FEATURES[:3]


def view_of(table, labels, forms, features):
    responses = [Response(str(row), form=form, label=int(labels[row])) for row, form in enumerate(forms)]
    view = View.of(responses, [Measurement(dict(zip(features, row, strict=True))) for row in table])
    view.sources[:] = "source"
    return view


def fit_model(table, labels, forms, features, classifier="tree", quick=False):
    return Recipe(classifier, features=features, quick=quick).fit([view_of(table, labels, forms, features)])


def exam(size, prevalence=0.05, seed=0):
    """Features that overlap between the classes, but for a speech rate that gives the label away."""
    random = np.random.default_rng(seed)
    labels = random.random(size) < prevalence
    bits = np.exp(random.normal(2 + 1.5 * labels, 0.5))
    overlap = np.where(random.random(size) < 0.1, np.nan, random.normal(1.5 * labels))
    table = np.column_stack([bits, overlap, random.normal(size=size), random.normal(2 + 2 * labels, 0.1)])
    return table, labels, (np.arange(size) % 6).astype(str)


@pytest.fixture(scope="module")
def models():
    table, labels, forms = exam(6000)
    return {
        kind: fit_model(
            table[:, :3], labels, forms, features=WORDING, classifier=kind, quick=kind == "boosted"
        )
        for kind in ("tree", "boosted")
    }


@pytest.fixture(scope="module")
def model(models):
    return models["tree"]


def outcome(model, prevalence):
    table, labels, _ = exam(200_000, prevalence, seed=1)
    scores = model.score_table(table[:, :3])
    return scores, labels, Confusion.of(labels, scores >= model.threshold)


@pytest.mark.parametrize("kind", ["tree", "boosted"])
@pytest.mark.parametrize("prevalence", [0.05, 0.003])
def test_scores_are_calibrated_and_rank_finely(models, kind, prevalence):
    scores, labels, _ = outcome(models[kind].at(prevalence=prevalence), prevalence)
    assert len(np.unique(scores)) > 0.9 * len(scores)
    assert scores.mean() == pytest.approx(prevalence, rel=0.2)
    doubtful = (scores > 0.2) & (scores < 0.8)
    assert labels[doubtful].mean() == pytest.approx(scores[doubtful].mean(), abs=0.1)


@pytest.mark.parametrize("kind", ["tree", "boosted"])
@given(overlap=st.floats(-3, 5) | st.just(np.nan), noise=st.floats(-3, 3))
def test_more_evidence_always_raises_the_score(models, kind, overlap, noise):
    rows = [{"passage_bits": bits, "bleu_1": overlap, "bleu_2": noise} for bits in np.geomspace(1, 500, 40)]
    assert np.all(np.diff(models[kind].score(rows)) > 0)


def test_each_operating_point_holds_on_new_responses(model):
    _, _, precise = outcome(model.at(OperatingPoint(precision=0.7), 0.01), 0.01)
    assert precise.precision == pytest.approx(0.7, abs=0.1)
    _, _, thorough = outcome(model.at(OperatingPoint(recall=0.95)), 0.05)
    assert thorough.recall == pytest.approx(0.95, abs=0.03)
    _, _, budgeted = outcome(model.at(OperatingPoint(budget=0.02), 0.003), 0.003)
    assert (budgeted.caught + budgeted.false_flags) / 200_000 == pytest.approx(0.02, abs=0.006)


def test_a_rarer_prevalence_gets_a_stricter_threshold_and_a_better_f1(model):
    rare = model.at(prevalence=0.003)
    assert rare.cut > model.cut
    assert rare.signature != model.signature
    assert outcome(rare, 0.003)[2].f1 > outcome(model, 0.003)[2].f1 + 0.03


def test_views_that_repeat_one_class_count_each_response_once_and_stay_calibrated():
    table, labels, forms = exam(3000)
    view = view_of(table[:, :3], labels, forms, WORDING)
    model = Recipe("tree", features=WORDING, quick=True).fit([view, *[view.select(labels)] * 3])
    assert (model.training.plagiarized, model.training.honest) == (labels.sum(), (~labels).sum())
    assert outcome(model, 0.05)[0].mean() == pytest.approx(0.05, rel=0.2)


def test_the_threshold_lies_midway_between_classes_that_separate():
    labels, log_odds = np.array([True] * 3 + [False] * 3), np.array([9.0, 8, 6, -2, -3, -7])
    assert roc_of(labels, log_odds, np.ones(6, bool)).choose(OperatingPoint(), 0.5) == 2


def test_a_recall_that_needs_flags_without_passages_is_refused():
    labels, log_odds = np.array([True, True, False]), np.array([2.0, 1, 0])
    curve = roc_of(labels, log_odds, np.array([True, False, True]))
    with pytest.raises(InputError, match=r"the best recall is 0\.500"):
        curve.choose(OperatingPoint(recall=0.9), 0.1)


@pytest.mark.parametrize("aims", [{"precision": 0.9, "recall": 0.9}, {"budget": 2}, {"recall": float("nan")}])
def test_an_impossible_operating_point_is_refused(aims):
    with pytest.raises(InputError):
        OperatingPoint(**aims)


def test_delivery_tips_a_doubtful_passage_but_never_decides_alone():
    table, labels, forms = exam(2000)
    model = fit_model(table, labels, forms, features=FEATURES, quick=True)

    def flagged(bits, **delivery):
        return (
            model.score([{"passage_bits": bits, "bleu_1": 0.7, "bleu_2": 0} | delivery])[0] >= model.threshold
        )

    assert not flagged(8, speech_rate=4)
    assert flagged(150, speech_rate=2)
    assert any(flagged(bits, speech_rate=4) and not flagged(bits, speech_rate=2) for bits in range(8, 60))
    assert flagged(150)
    assert not flagged(8)
    assert any(
        step.startswith(f"{MEANINGS['speech_rate']}: 4, above") for step in model.explain({"speech_rate": 4})
    )
    assert not any(MEANINGS["speech_rate"] in step for step in model.explain({"passage_bits": 30}))


def test_delivery_leaves_the_judgement_of_wording_as_it_would_be_without():
    table, labels, forms = exam(500)
    with_delivery = fit_model(table, labels, forms, features=FEATURES, quick=True)
    assert (
        with_delivery.wording == fit_model(table[:, :3], labels, forms, features=WORDING, quick=True).wording
    )


@pytest.mark.parametrize("kind", ["tree", "boosted"])
def test_a_feature_that_separates_a_small_set_by_luck_cannot_overrule_the_passage(kind):
    labels = np.arange(40) < 12
    bits = np.where(labels, np.linspace(45, 400, 40), np.linspace(0, 20, 40))
    table = np.column_stack([bits, labels + np.linspace(0, 0.1, 40)])
    for order in (slice(None), slice(None, None, -1)):
        features = ("passage_bits", "bleu_1")[order]
        model = fit_model(
            table[:, order], labels, (np.arange(40) % 4).astype(str), features=features, classifier=kind
        )
        strong, weak = model.score([{"passage_bits": 200, "bleu_1": 0}, {"passage_bits": 5, "bleu_1": 1}])
        assert weak < model.threshold < strong


def test_one_telling_feature_gives_a_tree_of_one_question():
    table, labels, forms = exam(2000)
    model = fit_model(table[:, 2:], labels, forms, features=("bleu_2", "bleu_3"))
    assert model.wording.trees[0].feature == (1, -1, -1)
    assert [box.text for box in draw(model, model.wording, model.wording_features).answers] == [
        "Not flagged",
        "Flagged",
    ]


def test_the_drawn_leaves_tell_where_flagging_starts(model):
    for value in model.wording.trees[0].value:
        bits = model.wording.bits_needed(value, model.cut)
        flat = model.wording.trees[0].model_copy(
            update={"value": (value,) * len(model.wording.trees[0].value)}
        )
        scorer = model.wording.model_copy(update={"trees": (flat,)})
        assert scorer.log_odds(np.array([[bits, 0, 0]]), list(WORDING))[0] == pytest.approx(model.cut)


@pytest.mark.parametrize("kind", ["tree", "boosted"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_model_is_the_same_model_however_an_editor_stores_it(models, kind, encoding, tmp_path):
    path = tmp_path / "new folder" / "model.json"
    model = models[kind].at(OperatingPoint(budget=0.02))
    model.save(path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert load_model(path) == model
    assert load_model(path).signature == model.signature
    Model.check_destination(path)


def test_a_model_of_version_1_gives_the_scores_that_its_release_gave(tmp_path):
    folder = Path(__file__).parent / "version1"
    cases = [json.loads(line) for line in (folder / "scores.jsonl").read_text().splitlines()]
    assert json.loads((folder / "model.json").read_text())["version"] == 1
    load_model(folder / "model.json").save(tmp_path / "again.json")
    for model in map(load_model, [folder / "model.json", tmp_path / "again.json"]):
        scores = model.score([case["features"] for case in cases])
        assert scores == pytest.approx([case["score"] for case in cases], rel=1e-12)
        assert model.style is None and set(model.features) <= set(MEANINGS)


def test_a_shipped_models_name_finds_it_unless_a_file_has_that_name(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_model("default") == load_model() != model
    model.save("default")
    assert load_model("default") == model != load_model()


def test_scoring_does_not_load_scikit_learn(model, tmp_path):
    model.save(tmp_path / "model.json")
    script = (
        "import sys, speechplag.classifier as c; c.load_model(sys.argv[1]).score([{}]); print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "model.json"], capture_output=True, text=True
    )
    assert "numpy" in done.stdout.split()
    assert "sklearn" not in done.stdout.split()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"version": 3}, "newer speechplag"),
        ({"format": "speechplag code reuse"}, "not a model of the kind"),
        ({"threshold": float("nan")}, "damaged: threshold"),
        ({"features": {}}, "a feature that the model does not name"),
        ({"operating_point": {"recall": 7}}, "damaged: operating_point"),
    ],
)
def test_a_damaged_model_gets_one_line(model, tmp_path, damage, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(model.to_json()) | damage))
    with pytest.raises(ModelError, match=message) as raised:
        load_model(tmp_path / "model.json")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("content", [None, b"", b"\x80\x04\x95", b"[1]", b"[" * 100_000], ids=range(5))
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(ModelError, match=r"other\.json"):
        load_model(tmp_path / "other.json")
