import io
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from speechplag import Detector, Response, SpeechplagError, evaluate, run, to_frame, train
from speechplag.io.responses import read_responses
from tests.training.conftest import exam  # noqa: F401

SAMPLES = Path(__file__).parents[1] / "sample_audio"
BANK, ITEMS = SAMPLES / "sources.csv", SAMPLES / "items.csv"
RECITED = pd.read_csv(BANK).text[0]
OWN = "I mostly go to the swimming pool near my flat, because it is cheap and my sister works there."


@pytest.fixture(scope="module")
def detector():
    return Detector(BANK, items=ITEMS)


@pytest.fixture
def answers():
    return pd.DataFrame({"id": ["007", "b", "c"], "transcript": [RECITED, OWN, None], "centre": [1, None, 2]})


@pytest.mark.parametrize(
    "retyped", [lambda frame: frame, pd.DataFrame.convert_dtypes, lambda frame: frame.set_index("ID")]
)
def test_a_data_frame_is_read_as_the_table_that_it_came_from(tmp_path, retyped):
    text = (
        "ID,Speaker, Transcript ,item,label,sat on,fee\n"
        "1,2000,  one two ,3,1,2027-01-04,1.5\n,,,,,,\n2,,,,0,,\n3,2000,'=three,4,,2027-01-05,2\n"
    )
    (tmp_path / "table.csv").write_text(text)
    frame = retyped(pd.read_csv(io.StringIO(text), parse_dates=["sat on"]))
    before = frame.copy()
    assert read_responses(frame).responses == read_responses(tmp_path / "table.csv").responses
    assert frame.equals(before)


def test_cells_may_hold_paths_lists_and_numpy_values(monkeypatch):
    monkeypatch.chdir(SAMPLES)
    frame = pd.DataFrame({"id": [np.int64(4)], "audio": [Path("answer01.mp3")], "label": [np.True_]})
    [response] = read_responses(frame, labelled=True).responses
    assert (response.id, response.audio, response.label) == ("4", SAMPLES / "answer01.mp3", 1)
    bank = pd.DataFrame({"id": [1.0], "text": [RECITED], "from_speakers": [["p1", "p2"]]})
    assert [(each.id, each.speakers) for each in Detector(bank).sources] == [("1", ("p1", "p2"))]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"name": ["a"], "transcript": [OWN]}, "DataFrame of responses has no 'id' column"),
        ({"id": ["a", "b", "a"], "transcript": OWN}, "duplicate id: 'a' in rows 0, 2"),
        ({"id": ["a", np.nan], "transcript": OWN}, "no id in row 1"),
    ],
)
def test_a_faulty_data_frame_gets_its_cause(detector, frame, message):
    with pytest.raises(SpeechplagError, match=message):
        detector.check_many(pd.DataFrame(frame))


def test_data_frames_in_and_out_of_a_detector(detector, answers):
    framed = Detector(pd.read_csv(BANK), items=pd.read_csv(ITEMS))
    assert framed.signature == detector.signature
    results = framed.check_many(answers)
    frame = to_frame(results, features=True).set_index("id")
    assert frame.status.to_dict() == {"007": "flagged", "b": "clear", "c": "unscorable"}
    assert frame.score.tolist()[:2] == [results[0].score, results[1].score] and np.isnan(frame.score["c"])
    assert frame.passage["007"] == results[0].passages[0].text
    assert frame.passage_bits["007"] == results[0].features["passage_bits"]
    assert to_frame([]).score.dtype == float


def test_a_run_takes_data_frames_and_remembers_them(tmp_path, answers):
    settings = run.RunSettings(sources=pd.read_csv(BANK), items=pd.read_csv(ITEMS), cohort=False)
    run.score(tmp_path / "run", answers, settings=settings)
    assert run.score(tmp_path / "run", answers, settings=settings).scored == 0
    run.score(tmp_path / "run", pd.DataFrame({"id": ["d"], "transcript": [RECITED]}))
    frame = run.to_frame(tmp_path / "run").set_index("id")
    assert frame.status.to_dict() == {"007": "flagged", "d": "flagged", "b": "clear", "c": "unscorable"}
    assert frame.centre["c"] == "2" and frame.score["d"] > 0.9
    with pytest.raises(SpeechplagError, match="already has another response with the id 'd'"):
        run.score(tmp_path / "run", pd.DataFrame({"id": ["d"], "transcript": [OWN]}))


def test_a_column_can_stand_for_a_mapping_and_a_string_for_a_path(tmp_path, detector, answers):
    bank, items = pd.read_csv(BANK, index_col="id").text, pd.read_csv(ITEMS, index_col="item").text
    assert Detector(bank, items=items).check_text(RECITED).source == detector.check_text(RECITED).source != ""
    settings = run.RunSettings(sources=str(BANK), items=str(ITEMS), model="tree")
    assert run.score(tmp_path / "run", answers, settings=settings).counts["flagged"] == 1
    assert run.RunSettings(against="january").against == (Path("january"),)


def test_a_run_that_cannot_start_leaves_no_copy_of_its_bank(tmp_path, answers):
    with pytest.raises(SpeechplagError, match="no 'id' column"):
        run.score(tmp_path / "run", answers[["transcript"]], settings=run.RunSettings(pd.read_csv(BANK)))
    assert not (tmp_path / "run").exists()


def test_training_and_evaluation_take_data_frames(exam):  # noqa: F811
    labelled, bank = pd.read_csv(exam.table()), pd.read_csv(exam.sources)
    options = {"classifier": "tree", "alone": True}
    model = train(labelled, bank, **options)
    assert model == train(exam.table(), exam.sources, **options)
    assert evaluate(labelled[2:20], bank, model=model, cohort=False).right_source.count == 3


def test_a_notebook_shows_the_passages_and_text_stays_text():
    hostile = "<script>alert(1)</script>"
    detector = Detector({"<b>s</b>": f"{RECITED[:200]} <u>x</u> {RECITED[200:]}"})
    [result] = detector.check_many([Response("<img src=x>", transcript=f"{hostile} {RECITED}")])
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    assert not page.select("script, style, img, b, u")
    assert all(text in page.text for text in (hostile, "<img src=x>: flagged", "Source <b>s</b>", "<u>x</u>"))
    assert len(page.select("mark")) > 1.8 * len(RECITED.split())
    assert "unscorable" in detector.check_text("")._repr_html_()


def test_joblib_workers_give_the_same_results(detector):
    texts = [RECITED, OWN]
    results = joblib.Parallel(2)(joblib.delayed(detector.check_text)(text) for text in texts)
    assert to_frame(results, features=True).equals(to_frame(map(detector.check_text, texts), features=True))


def test_pandas_is_needed_only_for_a_data_frame():
    script = f"""
import sys, speechplag, speechplag.run
result = speechplag.Detector({str(BANK)!r}).check_text({OWN!r})
print(result.status, "pandas" in sys.modules)
sys.modules["pandas"] = None
speechplag.to_frame(result)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["clear", "False"]
    assert done.stderr.endswith("pip install pandas\n")
