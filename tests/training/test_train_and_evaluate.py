import csv
import json
from pathlib import Path
from random import Random

import pytest
from bs4 import BeautifulSoup
from sklearn.metrics import average_precision_score, f1_score

from speechplag import Detector, Response, Status, evaluate, train
from speechplag.classifier import load_model
from speechplag.cli import main
from speechplag.errors import InputError
from speechplag.evaluation.sharing import sharing_of
from speechplag.io.banks import read_sources
from speechplag.records import Cluster, Member

SAMPLE_AUDIO = Path(__file__).parents[2] / "sample_audio"
QUICK = {"experiments": False, "cohort": False}


def command(name, exam, out, *options, rows=None):
    return main([name, str(exam.table(rows)), "--sources", str(exam.sources), "--out", str(out), *options])


def verdicts(folder):
    with (folder / "verdicts.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def evaluated(exam, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    assert command("evaluate", exam, folder, "--folds", "2") == 0
    return folder


@pytest.fixture(scope="module")
def metrics(evaluated):
    return json.loads((evaluated / "metrics.json").read_text())


@pytest.fixture(scope="module")
def model_file(exam):
    assert command("train", exam, exam.folder / "model.json") == 0
    return exam.folder / "model.json"


def test_only_the_two_wrong_labels_count_as_mistakes(metrics):
    assert metrics["counts"] == {"caught": 39, "missed": 1, "false_flags": 1, "cleared": 159}
    assert metrics["right_source"]["rate"] == 1
    assert metrics["kinds"]["partial"]["recall"]["rate"] == 1
    assert metrics["forms"]["f1"]["recall"]["count"] == 10
    assert metrics["groups"]["low"]["false_flags"]["count"] == 1
    assert metrics["sources"]["unseen"]["recall"]["count"] == 5
    assert metrics["intervals"]["f1"][0] < metrics["f1"] <= metrics["intervals"]["f1"][1]


def test_reciters_are_found_with_no_bank(metrics):
    assert metrics["cohort"]["found"]["rate"] > 0.8
    assert metrics["cohort"]["with_own_source"]["rate"] == 1
    assert metrics["cohort"]["honest_shared"]["count"] == 1


def test_the_figures_follow_from_the_verdicts(evaluated, metrics):
    rows = verdicts(evaluated).values()
    labels, flags, scores = ([float(row[name]) for row in rows] for name in ("label", "flagged", "score"))
    assert metrics["f1"] == pytest.approx(f1_score(labels, flags))
    assert metrics["average_precision"] == pytest.approx(average_precision_score(labels, scores))


def test_the_baseline_and_every_experiment_run_on_the_same_responses(metrics):
    experiments = {row["name"]: row for row in metrics["experiments"]}
    assert {"standard BLEU", "BLEU 1 to 4", "BLEU 1 to 11", "with WordNet", "without passages"} < set(
        experiments
    )
    assert {"alignment alone", "with aligned BLEU", "with aligned LSA", "with aligned WordNet"} < set(
        experiments
    )
    assert experiments["the paper's features, the paper's tree"]["f1"] == metrics["baseline"]["f1"] > 0.7
    assert {sum(row["counts"].values()) for row in experiments.values()} == {200}


def test_the_report_stands_alone_and_shows_the_mistakes_as_text(evaluated):
    page = BeautifulSoup((evaluated / "report.html").read_bytes(), "html.parser")
    assert not page.select("script, [src], b")
    assert all(link["href"].startswith(("#", "data:")) for link in page.select("[href]"))
    assert len(page.select("svg.plot")) == 2
    assert page.select(".tree .leaf")
    miss, false_flag = page.select("article")
    assert "r001" in miss.h3.get_text()
    assert "r000" in false_flag.h3.get_text()
    assert len(false_flag.select(".response mark")) > 40
    assert "<i>tag</i>" in false_flag.get_text()


def test_nothing_on_a_test_form_shapes_the_verdicts_on_it(exam, tmp_path):
    """Flip the test form's labels and answer key, and repeat one of its answers: the others' scores stay."""
    changed = [
        row | {"label": 1 - row["label"], "true_source": "s1", "kind": "x"} if row["form"] == "f3" else row
        for row in exam.rows
    ]
    changed += [exam.rows[3] | {"id": f"again{number}", "speaker": f"new{number}"} for number in range(10)]
    scores = []
    for rows in (exam.rows, changed):
        evaluate(exam.table(rows), exam.sources, out=tmp_path, test_forms="f3", classifier="tree", **QUICK)
        scores.append({id: row["score"] for id, row in verdicts(tmp_path).items() if id.startswith("r")})
    assert len(scores[0]) == 50
    assert scores[0] == scores[1]


def test_worker_processes_write_the_same_report(exam, tmp_path, monkeypatch):
    options = {"classifier": "tree", "experiments": False, "folds": 2}
    evaluate(exam.table(), exam.sources, out=tmp_path / "thread", **options)
    monkeypatch.setattr("speechplag.training.workers.FEWEST_FOR_PROCESSES", 0)
    monkeypatch.setattr("speechplag.training.workers.usable_cores", lambda: 2)
    evaluate(exam.table(), exam.sources, out=tmp_path / "processes", **options)
    for name in ("metrics.json", "report.html", "verdicts.csv"):
        assert (tmp_path / "processes" / name).read_bytes() == (tmp_path / "thread" / name).read_bytes()


def test_a_sample_of_the_honest_responses_with_no_passage_teaches_as_much_as_all(exam, monkeypatch):
    monkeypatch.setattr("speechplag.training.measuring.PLAIN_KEPT", 20)
    result = evaluate(exam.table(), exam.sources, classifier="tree", folds=2, **QUICK)
    assert (result.counts.caught, result.counts.false_flags, result.responses) == (39, 1, 200)
    assert result.calibration[0].high == 0.01 and result.calibration[0].responses > 140


def test_prompts_can_be_held_out_and_responses_judged_alone(exam):
    result = evaluate(exam.table(), exam.sources, hold_out="item", alone=True, classifier="tree", **QUICK)
    assert {fold.held_out for fold in result.folds} == {("i0",), ("i1",), ("i2",)}
    assert result.f1 > 0.9


def test_a_trained_model_flags_recitation_in_a_detector(exam, model_file):
    detector = Detector(exam.sources, model=model_file)
    recited, honest = (detector.check_text(exam.rows[number]["transcript"]) for number in (5, 6))
    assert (recited.status, recited.source, honest.status) == (Status.FLAGGED, "s5", Status.CLEAR)
    assert recited.path
    assert detector.model.classifier == "boosted"


def test_a_model_that_only_equals_the_shipped_one_is_not_recommended(model_file):
    training = load_model(model_file).training
    assert training.comparison.caught == 39 and training.comparison.shipped_caught >= 37
    assert not training.recommended


def test_a_fixed_model_gets_the_scores_that_scoring_gives(exam, model_file, tmp_path):
    evaluate(exam.table(), exam.sources, model=model_file, out=tmp_path, **QUICK)
    scored = Detector(exam.sources, model=model_file).check_many([exam.table()])
    assert {id: float(row["score"]) for id, row in verdicts(tmp_path).items()} == pytest.approx(
        {result.id: result.score for result in scored}
    )


def test_a_fixed_model_needs_no_forms_and_few_responses(exam, model_file, tmp_path):
    rows = [{name: row[name] for name in ("id", "transcript", "label")} for row in exam.rows[2:9]]
    assert command("evaluate", exam, tmp_path, "--model", str(model_file), "--no-cohort", rows=rows) == 0
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert (metrics["f1"], metrics["baseline"]) == (1, None)


def test_no_mistake_among_31_flags_is_no_promise(exam, model_file):
    result = evaluate(exam.table(exam.rows[2:160]), exam.sources, model=model_file, folds=2, **QUICK)
    assert (result.counts.caught, result.f1) == (31, 1)
    assert result.intervals["precision"] == pytest.approx((0.89, 1), abs=0.001)
    assert all(low < high for low, high in result.intervals.values())


@pytest.mark.parametrize("mark", ["1.0", "yes", "TRUE", "x"])
def test_the_answer_key_is_read_however_it_is_typed(exam, model_file, mark):
    rows = [
        {name: row[name] for name in ("id", "transcript", "label")}
        | {
            "Simulated ": mark if row["label"] else ["0.0", "No", "NA", ""][number % 4],
            "True Source": row["true_source"].upper(),
            "KIND": row["kind"].title() if number % 2 else row["kind"],
        }
        for number, row in enumerate(exam.rows[2:17])
    ]
    result = evaluate(exam.table(rows), exam.sources, model=model_file, **QUICK)
    assert result.setup.note.startswith("SIMULATED: 3 of these 15")
    assert result.right_source.count == 3
    assert [kind.recall.total for kind in result.kinds.values()] == [3]


def test_an_unscorable_case_counts_as_missed_and_an_unreadable_one_is_named(exam, model_file):
    responses = [
        Response(row["id"], transcript=row["transcript"], label=row["label"]) for row in exam.rows[2:9]
    ]
    responses += [Response("short", transcript="hello", label=1), Response("lost", label=1, error="no file")]
    result = evaluate(responses, exam.sources, model=model_file, **QUICK)
    assert (result.recall, result.unscorable, [each.id for each in result.unreadable]) == (0.5, 1, ["lost"])


def test_training_keeps_the_stated_aim_and_prevalence(exam, tmp_path, capsys):
    options = "--classifier", "tree", "--review-budget", "2%", "--prevalence", "0.3%"
    assert command("train", exam, tmp_path / "model.json", *options) == 0
    model = load_model(tmp_path / "model.json")
    assert (model.operating_point.budget, model.prevalence) == (0.02, 0.003)
    assert len(model.wording.trees) == 1
    assert "a review budget of 2% at a prevalence of 0.3%" in capsys.readouterr().out


def test_recordings_bring_delivery_into_the_model_and_the_experiments(exam, tmp_path):
    recordings = [SAMPLE_AUDIO / "answer01.mp3", SAMPLE_AUDIO / "answer02.mp3"]
    rows = [row | {"audio": recordings[row["label"]], "simulated": 1} for row in exam.rows[2:62]]
    rows[0]["audio"] = "missing.mp3"
    options = "--asr-model", "tiny.en"
    assert command("train", exam, tmp_path / "model.json", *options, rows=rows) == 1
    model = load_model(tmp_path / "model.json")
    assert "speech_rate" in model.features
    assert model.delivery.trees[0].columns_needed
    assert model.training.unreadable == 1

    assert (
        command("evaluate", exam, tmp_path, *options, "--test-forms", "f0,f1", "--no-cohort", rows=rows) == 1
    )
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert {"with delivery", "without delivery"} < {row["name"] for row in metrics["experiments"]}
    assert "SIMULATED" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["train", "evaluate"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {"label": int(row["id"] < "r003")}, "too few plagiarized responses: 3 of the 200"),
        (lambda row: {"label": 1}, "too few honest responses"),
        (lambda row: {"label": "maybe"}, "the label cannot be read"),
        (lambda row: {"form": "A"}, "only one form ('A')"),
        (lambda row: {"label": 1 - int(row["label"])}, "are the labels reversed"),
        (lambda row: {"form": "A"} if row["label"] else {}, "all plagiarized responses come from one form"),
        (lambda row: {"transcript": "yes"} if row["label"] else {}, "that can be assessed"),
    ],
)
def test_a_set_that_cannot_be_learnt_from_gets_its_cause(exam, tmp_path, capsys, name, change, message):
    assert command(name, exam, tmp_path / "out", rows=[row | change(row) for row in exam.rows]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("forms", "message"),
    [(["f9"], "the forms are f0, f1, f2, f3"), (["f0", "f1, f2", "f3"], "none to train on")],
)
def test_test_forms_must_exist_and_leave_some_over(exam, forms, message):
    with pytest.raises(InputError, match=message):
        evaluate(exam.table(), exam.sources, test_forms=forms)


def test_with_no_forms_a_model_is_trained_but_not_evaluated(exam, tmp_path, capsys):
    rows = [row | {"form": ""} for row in exam.rows]
    assert command("train", exam, tmp_path / "model.json", rows=rows) == 0
    assert "on the wording of 40 plagiarized" in capsys.readouterr().out
    assert command("evaluate", exam, tmp_path / "out", rows=rows) == 2
    assert "add a 'form' column" in capsys.readouterr().err


def test_the_wrong_bank_is_named_as_the_cause(exam):
    with pytest.raises(InputError, match="is this the right bank"):
        train(exam.table(), {"other": "Marsupials rear embryonic joeys within abdominal pouches " * 2})


def test_training_never_overwrites_what_is_not_a_model(exam):
    before = exam.sources.read_bytes()
    assert command("train", exam, exam.sources) == 2
    assert exam.sources.read_bytes() == before


def test_cohort_figures_count_speakers_who_recite_the_same_source():
    recited = {"a1": "A", "a2": "A", "a3": "A", "a4": "A", "b1": "B", "b2": "B", "h1": "", "h2": ""}
    responses = [
        Response(id, label=int(bool(source)), extra={"true_source": source}) for id, source in recited.items()
    ]
    clusters = [
        Cluster(ids[0], "", tuple(Member(id, (), (), 0) for id in ids))
        for ids in (["a1", "a2", "b1"], ["a3", "h1"])
    ]
    sharing = sharing_of(responses, clusters)
    shares = sharing.found, sharing.with_own_source, sharing.honest_shared, sharing.plagiarized_shared
    assert [(share.count, share.total) for share in shares] == [(2, 4), (2, 4), (1, 2), (4, 6)]


def test_a_model_trained_on_a_batch_spares_those_who_quote_a_prompt_that_is_new_to_it(exam):
    """Every source opens with its item's prompt, and a third of honest speakers read the prompt out."""
    random, own = Random(0), [row["transcript"].split() for row in exam.rows[2:] if not row["label"]]
    texts = [source.text.split() for source in read_sources(exam.sources)]
    responses = []
    for number in range(600):
        item, recites = number % 6, number // 6 % 10 == 0
        said = random.sample([word for words in random.sample(own, 3) for word in words], 70)
        if recites:
            said[:0] = texts[item][: random.randrange(45, 56)]
        elif number // 6 % 3 == 1:
            said[:0] = texts[item][:20]
        details = {"form": f"f{number // 60 % 4}", "item": f"i{item}", "label": int(recites)}
        responses.append(Response(f"r{number}", transcript=" ".join(said), **details))
    known, new = ([r for r in responses if (r.item == "i5") == is_new] for is_new in (False, True))
    model = train(known, exam.sources)
    assert (model.training.plagiarized, model.training.honest) == (50, 450)
    detector = Detector(exam.sources, model=model)
    for background in (None, detector.fit_background(known)):
        results = detector.check_many(new, refine=False, background=background)
        flags = [result.status == Status.FLAGGED for result in results]
        assert flags == [bool(response.label) for response in new]
